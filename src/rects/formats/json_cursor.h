// Reads JSON that lies in memory, one value at a time and without building a tree. It allocates
// nothing, so several threads can each read a stretch of one text. The NaN and Infinity that Python
// writes count as numbers, so that one such box does not cost the whole file.
#pragma once

#include "base/array.h"
#include "rects/span.h"

enum {
    MAX_NESTING = 64,
};

typedef struct {
    const char *at, *end;
    // This says why the text is not valid, or is NULL. After a fault, the cursor stays where it was
    // and behaves as if the text ended there.
    const char *fault;
    size_t depth;
    // Lists of numbers that are only passed over are not checked, which is many times faster.
    bool skims_numbers;
} JsonCursor;

static inline JsonCursor json_cursor(Span text) {
    return (JsonCursor){.at = text.start, .end = text.length ? span_end(text) : text.start};
}

// Keeps only the first fault, and returns false.
bool json_stop(JsonCursor *json, const char *fault);

// Passes white space, and returns the next character without taking it. Returns 0 at the end.
static inline char json_peek(JsonCursor *json) {
    for (; json->at < json->end; json->at++)
        if (*json->at > ' ' ||
            (*json->at != ' ' && *json->at != '\n' && *json->at != '\t' && *json->at != '\r'))
            return *json->at;
    return 0;
}

// Enters the list or object that json_peek has found. Returns false if it is empty, and has then
// left it again.
bool json_enter(JsonCursor *json);
// Returns true if another item follows. Otherwise it takes `closer`, which is ] or }.
bool json_leave_or_go_on(JsonCursor *json, char closer);

// Each of these runs its body once for each item or member. The body must take the value, and for a
// member the key before it.
#define FOR_JSON_ITEMS(json)                                                                       \
    for (bool has_item = json_enter(json); has_item; has_item = json_leave_or_go_on(json, ']'))
#define FOR_JSON_MEMBERS(json)                                                                     \
    for (bool has_member = json_enter(json); has_member;                                           \
         has_member = json_leave_or_go_on(json, '}'))

// Takes a member's key and its colon. Returns the key as it is spelled between its quotes.
Span json_take_key(JsonCursor *json);
// Takes a value of any kind, and returns it as it is spelled.
Span json_take_value(JsonCursor *json);
// Takes a value of any kind, and works like json_number_of.
bool json_take_number(JsonCursor *json, double *number);

// The functions below take a value as json_take_value returns it, or an empty span for none.

// Returns whether the value is a string or a number.
static inline bool json_is_text(Span value) {
    return value.length && value.start[0] != '[' && value.start[0] != '{' &&
           value.start[0] != 'n' && value.start[0] != 't' && value.start[0] != 'f';
}

// Returns a string without its quotes, but still with its escapes. Other values stay as they are.
static inline Span json_unquoted(Span value) {
    return value.length > 1 && value.start[0] == '"' ? (Span){value.start + 1, value.length - 2}
                                                     : value;
}

typedef ARRAY_OF(char) JsonScratch;

// Returns what a string or a number says, and "" for any other value. The text may lie in
// `scratch`, until that is used again.
Span json_text_of(Span value, JsonScratch *scratch, Report *report);
// Exporters disagree on whether numbers are quoted, so this reads both.
bool json_number_of(Span value, double *number);
// Returns the value of an object's last member with this key, or an empty span.
Span json_member_of(Span object, const char *key);
