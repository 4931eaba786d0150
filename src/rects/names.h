// A set of texts, numbered from 0 in the order in which they were first added.
#pragma once

#include "base/array.h"
#include "rects/span.h"

#define NO_NAME UINT32_MAX

// With the hash at hand, a search reads no other name's text.
typedef struct {
    uint32_t hash;
    uint32_t number; // the name's number plus one, or 0 if the slot is empty
} NameSlot;

// A zeroed Names is empty.
typedef struct {
    ARRAY_OF(char) letters;
    ARRAY_OF(size_t) ends; // the offset after each name's NUL
    NameSlot *slots;       // This hash table uses open addressing.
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

// Gives each of some texts a number. A zeroed NamesMap is empty.
typedef struct {
    Names keys;
    ARRAY_OF(uint32_t) values;
} NamesMap;

// Returns where the text's number is kept, which holds NO_NAME if the text is new. The pointer
// stays valid until the next call. Returns NULL on failure.
uint32_t *names_map_at(NamesMap *map, Span text, Report *report);
void names_map_release(NamesMap *map);
