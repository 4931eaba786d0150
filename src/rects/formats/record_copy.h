// Copies a JSON object to a stream as it is spelled, except for the members that are replaced,
// removed or added on the way.
#pragma once

#include <stdio.h>

#include "rects/formats/json_cursor.h"

typedef struct {
    FILE *out;
    JsonCursor json;
    const char *unwritten, *last_end; // The latter is where the last value, or the brace, ends.
    const char *previous_end;         // This is what `last_end` was before the present member.
    bool has_next;
    size_t members;  // This counts the members so far that have not been removed.
    Span key, value; // the present member
} RecordCopy;

// An empty `text` stands for an object with no members.
static inline RecordCopy record_copy_begin(Span text, FILE *out) {
    RecordCopy copy = {.out = out, .json = json_cursor(text.length ? text : span_of("{}"))};
    copy.json.skims_numbers = true; // They were checked when the file was read.
    copy.unwritten = copy.json.at;
    copy.last_end = copy.json.at + 1;
    copy.has_next = json_enter(&copy.json);
    return copy;
}

// Goes to the next member, and returns false if there is none.
static inline bool record_copy_next(RecordCopy *copy) {
    if (!copy->has_next)
        return false;
    copy->key = json_take_key(&copy->json);
    copy->value = json_take_value(&copy->json);
    copy->members++;
    copy->previous_end = copy->last_end;
    copy->last_end = copy->json.at;
    copy->has_next = json_leave_or_go_on(&copy->json, '}');
    return !copy->json.fault;
}

static inline void record_copy_up_to(RecordCopy *copy, const char *end) {
    fwrite_unlocked(copy->unwritten, 1, (size_t)(end - copy->unwritten), copy->out);
    copy->unwritten = end;
}

// Leaves out the present member's value. The caller writes another in its place.
static inline void record_copy_replace(RecordCopy *copy) {
    record_copy_up_to(copy, copy->value.start);
    copy->unwritten = span_end(copy->value);
}

// Leaves out the present member, with the comma before it, or after it if it would be the first.
static inline void record_copy_remove(RecordCopy *copy) {
    if (copy->unwritten < copy->previous_end)
        record_copy_up_to(copy, copy->previous_end);
    copy->unwritten = --copy->members == 0 && copy->has_next ? copy->json.at : copy->last_end;
}

// Starts a member after the last one, once all have been gone through. The caller writes its value.
static inline void record_copy_add(RecordCopy *copy, const char *key) {
    record_copy_up_to(copy, copy->last_end);
    fputs_unlocked(copy->members++ ? ",\"" : "\"", copy->out);
    fputs_unlocked(key, copy->out);
    fputs_unlocked("\":", copy->out);
}

static inline void record_copy_end(RecordCopy *copy) {
    record_copy_up_to(copy, copy->json.at);
}
