// A set of texts, numbered from 0 in the order in which they were first added.
#pragma once

#include "base/array.h"
#include "rects/span.h"

#define NO_NAME UINT32_MAX

// A zeroed Names is empty.
typedef struct {
    ARRAY_OF(char) letters;
    ARRAY_OF(size_t) ends; // the offset after each name's NUL
    // This hash table uses open addressing. A slot holds a name's number plus one, or 0 if it is
    // empty.
    uint32_t *slots;
    size_t slot_count;
} Names;

static inline size_t names_count(const Names *names) {
    return names->ends.count;
}

// Returns the text's number, adding the text if it is new. Returns NO_NAME on failure.
uint32_t names_add(Names *names, Span text, Report *report);
// Returns the text's number, or NO_NAME if it is not in the set.
uint32_t names_find(const Names *names, Span text);
// The returned text ends in a NUL, and stays valid until a name is added.
Span names_text(const Names *names, uint32_t number);
void names_release(Names *names);
