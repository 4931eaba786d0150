// The filters that make a pixel from a block of 2x2, for C and CUDA. Callers that pass a constant
// type get code for that type alone.
#pragma once

#include "image/sample_bits.h"
#include "kernels/pyramid.h"

// An integer's rank is its distance above the type's least value. Ranks preserve both order and
// means that are rounded half up, so the same unsigned arithmetic serves all eight integer types.
SHARED_INLINE uint64_t load_rank(SampleType type, const uint8_t *row, size_t index) {
    return load_bits(row, index, sample_bytes(type)) ^ sign_bit(type);
}

SHARED_INLINE void store_rank(SampleType type, uint8_t *row, size_t index, uint64_t rank) {
    store_bits(row, index, sample_bytes(type), rank ^ sign_bit(type));
}

SHARED_INLINE double load_float(SampleType type, const uint8_t *row, size_t index) {
    return type == SAMPLE_F32 ? (double)((const float *)row)[index] : ((const double *)row)[index];
}

// `a` and `b` are the upper pair of pixels, and `c` and `d` are the lower pair.
typedef struct {
    const uint8_t *a, *b, *c, *d;
} PixelBlock;

SHARED_INLINE PixelBlock block_at(const uint8_t *first, size_t pitch, size_t bytes_per_pixel) {
    PixelBlock block = {first, first + bytes_per_pixel, first + pitch,
                        first + pitch + bytes_per_pixel};
    return block;
}

#define BOX_OF_FLOATS(a, b, c, d) (((((a) + (b)) + (c)) + (d)) / 4)

SHARED_INLINE void box_sample(SampleType type, PixelBlock block, uint8_t *pixel, size_t channel) {
#define BOX_AS(T)                                                                                  \
    BOX_OF_FLOATS(((const T *)block.a)[channel], ((const T *)block.b)[channel],                    \
                  ((const T *)block.c)[channel], ((const T *)block.d)[channel])
    // Floats are stored as bits, since a caller may read them back with load_bits.
    if (type == SAMPLE_F32) {
        store_bits(pixel, channel, sizeof(float), bits_of_f32(BOX_AS(float)));
    } else if (type == SAMPLE_F64) {
        store_bits(pixel, channel, sizeof(double), bits_of_f64(BOX_AS(double)));
    } else {
        uint64_t a = load_rank(type, block.a, channel), b = load_rank(type, block.b, channel);
        uint64_t c = load_rank(type, block.c, channel), d = load_rank(type, block.d, channel);
        uint64_t mean = sample_bytes(type) < 8 ? (a + b + c + d + 2) / 4
                                               : a / 4 + b / 4 + c / 4 + d / 4 +
                                                     (a % 4 + b % 4 + c % 4 + d % 4 + 2) / 4;
        store_rank(type, pixel, channel, mean);
    }
#undef BOX_AS
}

// Returns the pixel with the lesser sample for FILTER_MIN, or the greater for FILTER_MAX. The
// earlier pixel wins a tie, and NaN loses to every number.
SHARED_INLINE const uint8_t *more_extreme(SampleType type, Filter filter, const uint8_t *early,
                                          const uint8_t *late, size_t channel) {
    if (sample_is_float(type)) {
        double a = load_float(type, early, channel), b = load_float(type, late, channel);
        return a != a || (filter == FILTER_MIN ? b < a : b > a) ? late : early;
    }
    uint64_t a = load_rank(type, early, channel), b = load_rank(type, late, channel);
    return (filter == FILTER_MIN ? b < a : b > a) ? late : early;
}

// Pixels are compared by their bits, so that NaN can be a label.
SHARED_INLINE bool same_pixel(SampleType type, size_t channels, const uint8_t *a,
                              const uint8_t *b) {
    uint64_t difference = 0;
    for (size_t channel = 0; channel < channels; channel++)
        difference |= load_rank(type, a, channel) ^ load_rank(type, b, channel);
    return difference == 0;
}

// Returns the first pixel that occurs at least twice, or else the first pixel. Among four pixels,
// no other can be more common.
SHARED_INLINE const uint8_t *commonest_pixel(SampleType type, size_t channels, PixelBlock block) {
#define SAME(one, other) same_pixel(type, channels, block.one, block.other)
    if (SAME(a, b) || SAME(a, c) || SAME(a, d))
        return block.a;
    if (SAME(b, c) || SAME(b, d))
        return block.b;
    return SAME(c, d) ? block.c : block.a;
#undef SAME
}

SHARED_INLINE void filter_block(SampleType type, size_t channels, Filter filter, PixelBlock block,
                                uint8_t *pixel) {
    if (filter_averages(filter)) {
        for (size_t channel = 0; channel < channels; channel++)
            box_sample(type, block, pixel, channel);
    } else if (filter == FILTER_MIN || filter == FILTER_MAX) {
        for (size_t channel = 0; channel < channels; channel++) {
            const uint8_t *upper = more_extreme(type, filter, block.a, block.b, channel);
            const uint8_t *lower = more_extreme(type, filter, block.c, block.d, channel);
            const uint8_t *chosen = more_extreme(type, filter, upper, lower, channel);
            store_rank(type, pixel, channel, load_rank(type, chosen, channel));
        }
    } else {
        const uint8_t *chosen =
            filter == FILTER_MODE ? commonest_pixel(type, channels, block) : block.a;
        for (size_t channel = 0; channel < channels; channel++)
            store_rank(type, pixel, channel, load_rank(type, chosen, channel));
    }
}
