// Random draws that depend only on --seed, the step and the input's name, so that neither the order
// of the inputs nor the device or the number of threads can change them.
#pragma once

#include "base/paths.h"

// This is the state of a SplitMix64 generator.
typedef struct {
    uint64_t state;
} Chance;

static inline uint64_t draw_bits(Chance *chance) {
    uint64_t bits = chance->state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

// Returns a generator of its own for each `key`.
static inline Chance chance_for(Chance parent, uint64_t key) {
    return (Chance){draw_bits(&(Chance){draw_bits(&parent) ^ key})};
}

// Returns the key of an input, whose path may be NULL. A leading ./ makes no difference.
static inline uint64_t chance_key_of(const char *path) {
    while (path && path[0] == '.' && path[1] == '/')
        path += 2;
    return path_hash(path ? path : "");
}

// Returns a number from `low` up to, but not including, `high`.
static inline double draw_between(Chance *chance, double low, double high) {
    return low + (high - low) * ((double)(draw_bits(chance) >> 11) * 0x1p-53);
}

// Returns a whole number from 0 to `highest`.
static inline size_t draw_up_to(Chance *chance, size_t highest) {
    return (size_t)(draw_bits(chance) % (highest + 1));
}
