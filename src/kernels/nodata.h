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
    // A float is no-data if it lies in this range, or with `is_nan` if it does not.
    float least, greatest;
    bool is_nan;
    uint32_t neighbour; // A valid result that would pass for no-data gets these bits instead.
} NarrowNoData;

SHARED_INLINE bool has_narrow_nodata(SampleType type) {
    return sample_bytes(type) <= 2 || type == SAMPLE_F32;
}

static inline NarrowNoData narrow_nodata(SkippedSample skipped, SampleType type) {
    NarrowNoData narrow = {(uint32_t)sign_bit(type),
                           (uint32_t)(skipped.bits ^ sign_bit(type)),
                           skipped.is_nan ? -INFINITY : (float)skipped.least,
                           skipped.is_nan ? INFINITY : (float)skipped.greatest,
                           skipped.is_nan,
                           (uint32_t)away_from_nodata(skipped, type, skipped.bits)};
    if (narrow.least < skipped.least)
        narrow.least = nextafterf(narrow.least, INFINITY);
    if (narrow.greatest > skipped.greatest)
        narrow.greatest = nextafterf(narrow.greatest, -INFINITY);
    return narrow;
}
