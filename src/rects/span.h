// Pieces of text that someone else owns.
#pragma once

#include <string.h>
#include <strings.h>

#include "base/base.h"

typedef struct {
    const char *start;
    size_t length;
} Span;

// For "%.*s" in a message: enough to recognise the text by, cut between characters.
#define QUOTED(span) quoted_length(span), (span).start

static inline Span span_of(const char *text) {
    return (Span){text, strlen(text)};
}

static inline Span span_between(const char *start, const char *end) {
    return (Span){start, (size_t)(end - start)};
}

static inline const char *span_end(Span text) {
    return text.start + text.length;
}

static inline bool span_is(Span text, const char *word) {
    return text.length == strlen(word) && memcmp(text.start, word, text.length) == 0;
}

static inline bool span_has(Span text, char c) {
    return text.length && memchr(text.start, c, text.length);
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

int quoted_length(Span text);

// Without white space, no-break spaces included, at either end.
Span trimmed(Span text);

// Takes the next line off `rest`. LF, CRLF and CR all end one.
bool take_line(Span *rest, Span *line);

// Takes what comes before the next `separator` off `rest`, and the separator too.
Span take_until(Span *rest, char separator);

// The place of `word`, in any letter case, among the words of `list`; else -1.
int place_among(Span word, const char *list);

// Takes the next UTF-8 character off `rest`, which is not empty. -1 stands for a stray byte.
// It needs LC_CTYPE to be a UTF-8 locale.
int32_t take_character(Span *rest);

uint64_t span_hash(Span text);
