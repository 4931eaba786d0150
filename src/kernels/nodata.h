// These kernels work on images in which some samples are no measurement.
#pragma once

#include "kernels/skipped.h"
#include "kernels/table.h"

typedef struct {
    // Gives every skipped sample these bits. The mask, if there is one, stays as it is.
    void (*replace)(Executor *exec, const Image *image, SkippedSample skipped, uint64_t bits);
} NoDataKernels;

DECLARE_KERNELS(NoDataKernels, nodata);

SHARED_INLINE void replace_sample(SampleType type, uint8_t *pixel, size_t channel,
                                  SkippedSample skipped, uint64_t bits) {
    if ((!skipped.mask || channel != skipped.mask) && is_skipped(skipped, type, pixel, channel))
        store_bits(pixel, channel, sample_bytes(type), bits);
}

// This describes a no-data value in 32 bits, for vector and GPU kernels.
typedef struct {
    // An integer is no-data if it equals `rank` once its `sign` bit is flipped.
    uint32_t sign, rank;
    // A float is no-data if bits * scale - first <= span, without sign. A scale of 2 drops the sign
    // bit, for zero and NaN. This takes fewer instructions than comparing floats.
    uint32_t scale, first, span;
    uint32_t neighbour; // A valid result that would pass for no-data gets these bits instead.
} NarrowNoData;

SHARED_INLINE bool has_narrow_nodata(SampleType type) {
    return sample_bytes(type) <= 2 || type == SAMPLE_F32;
}

static inline NarrowNoData narrow_nodata(SkippedSample skipped, SampleType type) {
    float least = (float)skipped.least, greatest = (float)skipped.greatest;
    uint32_t low = bits_of_f32(least < skipped.least ? nextafterf(least, INFINITY) : least);
    uint32_t high =
        bits_of_f32(greatest > skipped.greatest ? nextafterf(greatest, -INFINITY) : greatest);
    if (skipped.is_nan) {
        low = bits_of_f32(INFINITY) + 1;
        high = INT32_MAX;
    } else if (least == 0) {
        low = high = 0;
    }
    uint32_t scale = skipped.is_nan || least == 0 ? 2 : 1;
    NarrowNoData narrow = {(uint32_t)sign_bit(type),
                           (uint32_t)(skipped.bits ^ sign_bit(type)),
                           scale,
                           scale * (low < high ? low : high),
                           scale * (low < high ? high - low : low - high),
                           (uint32_t)away_from_nodata(skipped, type, skipped.bits)};
    return narrow;
}
