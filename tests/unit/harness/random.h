// SplitMix64: any seed is a good one, so a row or a case can start its own sequence.
#pragma once

#include "base/base.h"

static inline uint64_t random_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

static inline size_t random_below(uint64_t *state, size_t limit) {
    return random_bits(state) % limit;
}

// From 0 up to, but not including, 1.
static inline double random_fraction(uint64_t *state) {
    return (double)(random_bits(state) >> 11) * 0x1p-53;
}
