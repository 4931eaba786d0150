// These functions compute PNG's predictors for four bytes at once.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "codec/png/filter.h"
}

struct WordNeighbours {
    unsigned value, left, above, corner;
};

__device__ __forceinline__ unsigned select_bytes(unsigned mask, unsigned set, unsigned clear) {
    return (mask & set) | (~mask & clear);
}

// The corner can only win when it lies between the other two neighbours, which is when their
// distances from it add up to their distance from each other. The corner's Paeth distance is then
// the difference of those two distances.
__device__ __forceinline__ unsigned paeth_bytes(WordNeighbours near) {
    unsigned to_left = __vabsdiffu4(near.above, near.corner);
    unsigned to_above = __vabsdiffu4(near.left, near.corner);
    unsigned to_corner = __vabsdiffu4(to_left, to_above);
    unsigned is_outside = __vcmpeq4(to_corner, __vabsdiffu4(near.left, near.above));
    unsigned left_wins = __vcmpleu4(to_left, to_above);
    unsigned least = select_bytes(left_wins, to_left, to_above);
    return select_bytes(is_outside | __vcmpleu4(least, to_corner),
                        select_bytes(left_wins, near.left, near.above), near.corner);
}

// Returns the prediction of any filter but PNG_NONE.
__device__ __forceinline__ unsigned predicted_bytes(WordNeighbours near, PngFilter filter) {
    return filter == PNG_PAETH     ? paeth_bytes(near)
           : filter == PNG_AVERAGE ? __vhaddu4(near.left, near.above)
           : filter == PNG_UP      ? near.above
                                   : near.left;
}
