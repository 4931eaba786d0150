#pragma once

#include "kernels/conversion.h"
#include "kernels/table.h"

// The order keys of the least and greatest finite colour samples. The least is complemented, so
// that a zeroed struct means that no sample was seen, and both fields only grow.
typedef struct {
    uint64_t not_least, greatest;
} Extremes;

typedef struct {
    // Widens `*extremes`, which is in the executor's memory, to cover the image.
    void (*find)(Executor *exec, const Image *image, Extremes *extremes);
} ExtremesKernels;

DECLARE_KERNELS(ExtremesKernels, extremes);

// Widens `extremes` to cover a range. It does nothing if `least` is above `greatest`.
SHARED_INLINE void widen_extremes(Extremes *extremes, uint64_t least, uint64_t greatest) {
    if (least <= greatest && ~least > extremes->not_least)
        extremes->not_least = ~least;
    if (least <= greatest && greatest > extremes->greatest)
        extremes->greatest = greatest;
}

SHARED_INLINE void cover_sample(Extremes *extremes, Shape shape, const uint8_t *row, size_t index) {
    uint64_t bits = load_bits(row, index, sample_bytes(shape.type));
    if (!is_alpha_sample(shape, index) && bits_are_finite(shape.type, bits))
        widen_extremes(extremes, order_key(shape.type, bits), order_key(shape.type, bits));
}
