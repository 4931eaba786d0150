// The arithmetic that changes a pixel's number of channels.
#pragma once

#include "image/sample_bits.h"

// Rec. 601 luma, in thousandths.
enum {
    LUMA_RED = 299,
    LUMA_GREEN = 587,
    LUMA_BLUE = 114,
    LUMA_WHOLE = 1000,
};

// Returns the luma of samples of up to 22 bits, with ties rounded to even. Adding 499 rounds ties
// down, and adding 1 more for an odd quotient rounds those up.
SHARED_INLINE uint32_t luma_small(uint32_t red, uint32_t green, uint32_t blue) {
    uint32_t sum = LUMA_RED * red + LUMA_GREEN * green + LUMA_BLUE * blue;
    return (sum + LUMA_WHOLE / 2 - 1 + sum / LUMA_WHOLE % 2) / LUMA_WHOLE;
}

// Multiples of 2000 contribute even whole numbers to the luma, so the remainders alone decide the
// rounding.
SHARED_INLINE uint64_t luma_large(uint64_t red, uint64_t green, uint64_t blue) {
    const uint64_t step = UINT64_C(2) * LUMA_WHOLE;
    return 2 * (LUMA_RED * (red / step) + LUMA_GREEN * (green / step) + LUMA_BLUE * (blue / step)) +
           luma_small((uint32_t)(red % step), (uint32_t)(green % step), (uint32_t)(blue % step));
}

// Weights in 1024ths are exact and cannot overflow, so white stays white.
#define LUMA_REAL_UNIT (1.0 / 1024)
#define LUMA_REAL_GAIN (1024.0 / LUMA_WHOLE)

SHARED_INLINE double luma_real(double red, double green, double blue) {
    return (LUMA_RED * LUMA_REAL_UNIT * red + LUMA_GREEN * LUMA_REAL_UNIT * green +
            LUMA_BLUE * LUMA_REAL_UNIT * blue) *
           LUMA_REAL_GAIN;
}

SHARED_INLINE uint64_t luma_bits(SampleType type, uint64_t red, uint64_t green, uint64_t blue) {
    if (sample_is_float(type)) {
        double luma = luma_real(value_of_bits(type, red), value_of_bits(type, green),
                                value_of_bits(type, blue));
        return type == SAMPLE_F32 ? bits_of_f32((float)luma) : bits_of_f64(luma);
    }
    // Flipping the sign bit adds an even constant to a signed sample, which luma preserves.
    uint64_t sign = sign_bit(type);
    if (sample_bytes(type) <= 2)
        return sign ^ luma_small((uint32_t)(red ^ sign), (uint32_t)(green ^ sign),
                                 (uint32_t)(blue ^ sign));
    return sign ^ luma_large(red ^ sign, green ^ sign, blue ^ sign);
}

enum {
    CHANNEL_OPAQUE = MAX_CHANNELS,
    CHANNEL_LUMA,
};

// Returns the source of `channel` when a pixel with `from` channels becomes one with `to` channels.
// That is a channel's index, CHANNEL_OPAQUE or CHANNEL_LUMA.
SHARED_INLINE size_t channel_source(size_t from, size_t to, size_t channel) {
    if (to % 2 == 0 && channel == to - 1)
        return from % 2 == 0 ? from - 1 : (size_t)CHANNEL_OPAQUE;
    if (from < 3)
        return 0;
    return to < 3 ? (size_t)CHANNEL_LUMA : channel;
}

SHARED_INLINE void rechannel_pixel(SampleType type, const uint8_t *source, size_t from,
                                   uint8_t *target, size_t to) {
    size_t bytes = sample_bytes(type);
    for (size_t channel = 0; channel < to; channel++) {
        size_t origin = channel_source(from, to, channel);
        uint64_t bits = full_range_bits(type);
        if (origin == CHANNEL_LUMA)
            bits = luma_bits(type, load_bits(source, 0, bytes), load_bits(source, 1, bytes),
                             load_bits(source, 2, bytes));
        else if (origin != CHANNEL_OPAQUE)
            bits = load_bits(source, origin, bytes);
        store_bits(target, channel, bytes, bits);
    }
}
