// Which samples of an image are no measurement: those with the no-data value, and those under a
// mask.
#pragma once

#include "image/sample_bits.h"

typedef struct {
    bool has_value, is_nan; // With `is_nan`, every NaN is no-data.
    uint64_t bits;          // This is the no-data sample.
    // Floats from `least` to `greatest` count as it. The two differ only for a huge value, which
    // files often state with too few digits.
    double least, greatest;
    size_t mask; // This is the index of the mask's channel, or 0 if there is none.
} SkippedSample;

SHARED_INLINE bool is_nodata(SkippedSample skipped, SampleType type, uint64_t bits) {
    if (!skipped.has_value || !sample_is_float(type))
        return skipped.has_value && bits == skipped.bits;
    double value = value_of_bits(type, bits);
    return skipped.is_nan ? value != value : value >= skipped.least && value <= skipped.greatest;
}

SHARED_INLINE bool is_skipped(SkippedSample skipped, SampleType type, const uint8_t *pixel,
                              size_t channel) {
    size_t bytes = sample_bytes(type);
    if (skipped.mask && load_bits(pixel, skipped.mask, bytes) == 0)
        return true;
    return (!skipped.mask || channel != skipped.mask) &&
           is_nodata(skipped, type, load_bits(pixel, channel, bytes));
}

// Returns the sample for a valid result, which is the next one if `bits` would pass for no-data.
SHARED_INLINE uint64_t away_from_nodata(SkippedSample skipped, SampleType type, uint64_t bits) {
    if (skipped.is_nan || !is_nodata(skipped, type, bits))
        return bits;
    if (!sample_is_float(type))
        return (bits == integer_greatest(type) ? bits - 1 : bits + 1) &
               UINT64_MAX >> (64 - 8 * sample_bytes(type));
    // GDAL takes floats within a few units of the last place for no-data too.
    double value = value_of_bits(type, skipped.bits);
    value = value == 0 ? 0x1p-126
                       : value * (1 - (skipped.least < skipped.greatest ? 0x1p-15 : 0x1p-19));
    return type == SAMPLE_F32 ? bits_of_f32((float)value) : bits_of_f64(value);
}
