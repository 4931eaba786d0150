// A set of texts, numbered from 0 in the order in which they were first added.
#pragma once

#include "base/array.h"
#include "rects/span.h"

#define NO_NAME UINT32_MAX

// Zero is empty.
typedef struct {
    ARRAY_OF(char) letters;
    ARRAY_OF(size_t) ends; // past each name's NUL
    uint32_t *slots;       // open addressing: a name's number plus one
    size_t slot_count;
} Names;

static inline size_t names_count(const Names *names) {
    return names->ends.count;
}

// NO_NAME on failure.
uint32_t names_add(Names *names, Span text, Report *report);
// NO_NAME if it is not there.
uint32_t names_find(const Names *names, Span text);
// Ends in a NUL, and stays valid until a name is added.
Span names_text(const Names *names, uint32_t number);
void names_release(Names *names);
