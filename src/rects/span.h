// A Span points to text that something else owns.
#pragma once

#include <ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "base/base.h"

typedef struct {
    const char *start;
    size_t length;
} Span;

// Expands to the arguments for "%.*s" in a message. Long text is shortened, but never in the middle
// of a character.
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

static inline bool same_span(Span a, Span b) {
    return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}

static inline bool span_has(Span text, char c) {
    return text.length && memchr(text.start, c, text.length);
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

// Turns Windows' separator of folders into a slash, and returns any other character as it is.
static inline char with_slash(char c) {
    return (char)(c == '\\' ? '/' : c);
}

int quoted_length(Span text);

// Returns the text without white space, including no-break spaces, at either end.
Span trimmed(Span text);

// Takes the next line off `rest`. LF, CRLF and CR all end one.
bool take_line(Span *rest, Span *line);

// Takes what comes before the next `separator` off `rest`, and the separator too.
Span take_until(Span *rest, char separator);

// Returns the index of `word` among the space-separated words of `list`, ignoring case, or -1 if it
// is not there.
int index_among(Span word, const char *list);

// Takes the next UTF-8 character off `rest`, which must not be empty. Returns -1 for a byte that is
// not valid UTF-8. It needs LC_CTYPE to be a UTF-8 locale.
int32_t take_character(Span *rest);

uint64_t span_hash(Span text);

// The result lies in `room`, where the text itself may lie too. A text that does not fit is cut.
static inline Span in_lower_case(Span text, char room[PATH_MAX]) {
    size_t length = text.length < PATH_MAX ? text.length : PATH_MAX;
    for (size_t i = 0; i < length; i++)
        room[i] = (char)tolower((unsigned char)text.start[i]);
    return (Span){room, length};
}
