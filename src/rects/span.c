#include "rects/span.h"

#include <wchar.h>

enum {
    MAX_QUOTED_BYTES = 80,
};

static bool continues_character(char c) {
    return ((uint8_t)c & 0xc0) == 0x80;
}

int quoted_length(Span text) {
    size_t length = min_size(text.length, MAX_QUOTED_BYTES);
    while (length && length < text.length && continues_character(text.start[length]))
        length--;
    return (int)length;
}

static bool is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_no_break_space(const char *pair) {
    return pair[0] == '\xc2' && pair[1] == '\xa0';
}

Span trimmed(Span text) {
    while (text.length) {
        if (is_space(text.start[0]))
            text = (Span){text.start + 1, text.length - 1};
        else if (is_space(text.start[text.length - 1]))
            text.length--;
        else if (text.length > 1 && is_no_break_space(text.start))
            text = (Span){text.start + 2, text.length - 2};
        else if (text.length > 1 && is_no_break_space(span_end(text) - 2))
            text.length -= 2;
        else
            break;
    }
    return text;
}

bool take_line(Span *rest, Span *line) {
    if (!rest->length)
        return false;
    const char *at = rest->start, *end = span_end(*rest);
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    *line = span_between(rest->start, at);
    at += at < end && *at == '\r';
    at += at < end && *at == '\n';
    *rest = span_between(at, end);
    return true;
}

Span take_until(Span *rest, char separator) {
    const char *end = span_end(*rest), *found = memchr(rest->start, separator, rest->length);
    Span taken = span_between(rest->start, found ? found : end);
    *rest = span_between(found ? found + 1 : end, end);
    return taken;
}

int index_among(Span word, const char *list) {
    Span rest = span_of(list);
    for (int index = 0; rest.length; index++) {
        Span listed = take_until(&rest, ' ');
        if (listed.length == word.length && strncasecmp(listed.start, word.start, word.length) == 0)
            return index;
    }
    return -1;
}

int32_t take_character(Span *rest) {
    wchar_t character = (uint8_t)rest->start[0];
    size_t length =
        character < 0x80 ? 1 : mbrtowc(&character, rest->start, rest->length, &(mbstate_t){0});
    bool is_text = length <= rest->length;
    *rest = span_between(rest->start + (is_text ? length : 1), span_end(*rest));
    return is_text ? (int32_t)character : -1;
}

// FNV-1a, with the high half folded down so that the low bits depend on every byte. Class colours
// come from it, so changing it changes pictures.
uint64_t span_hash(Span text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (uint8_t)text.start[i]) * 0x100000001b3;
    return hash ^ hash >> 32;
}
