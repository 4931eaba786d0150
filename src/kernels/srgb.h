// Converts sRGB codes to linear light and back with integer tables, so that every device gets the
// same bits.
#pragma once

#include "image/sample.h"

// Light is counted in 1024ths of the darkest step between codes. The curve's linear segment is then
// exact, and white is 12.92 * 1024 * the greatest code: under 2^22 for u8 and 2^30 for u16.
enum {
    LIGHT_FRACTION_BITS = 10,
    LIGHT_BITS_ABOVE_CODE = 14,
    SRGB8_BUCKETS = 3295,
    SRGB16_BUCKETS = 52920,
};

// A curve is one array that holds three tables. The first has the light of each code. The second
// has, for each code, the least light that rounds to the next code. The third has, for each bucket
// of light values, the code of the darkest one.
typedef const uint32_t *Curve;

SHARED_INLINE size_t curve_codes(SampleType type) {
    return type == SAMPLE_U8 ? 1 << 8 : 1 << 16;
}

SHARED_INLINE size_t curve_buckets(SampleType type) {
    return type == SAMPLE_U8 ? SRGB8_BUCKETS : SRGB16_BUCKETS;
}

// Neighbouring codes differ by at least 1024 in light, so a bucket spans at most 2 codes of u8, or
// 17 of u16.
SHARED_INLINE unsigned curve_bucket_bits(SampleType type) {
    return type == SAMPLE_U8 ? LIGHT_FRACTION_BITS : LIGHT_FRACTION_BITS + 4;
}

SHARED_INLINE size_t curve_bytes(SampleType type) {
    return (2 * curve_codes(type) + curve_buckets(type)) * sizeof(uint32_t);
}

SHARED_INLINE uint32_t code_of_light(Curve curve, SampleType type, uint32_t light) {
    Curve limits = curve + curve_codes(type), buckets = limits + curve_codes(type);
    uint32_t code = buckets[light >> curve_bucket_bits(type)];
    while (light >= limits[code])
        code++;
    return code;
}

// Returns the curve for u8 or u16, which lasts as long as the process. Returns NULL for the other
// types, which count as linear.
Curve srgb_curve(SampleType type);
