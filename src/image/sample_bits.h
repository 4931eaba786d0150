// A sample of any type is passed as the low bits of a uint64_t, so that one function serves all ten
// types. Where the type is a constant, the compiler leaves only that type's code.
#pragma once

#include <math.h>
#include <string.h>

#include "image/image.h"

// A whole pixel, as it lies in memory.
typedef struct {
    uint8_t bytes[MAX_PIXEL_BYTES];
} PixelValue;

SHARED_INLINE uint64_t load_bits(const uint8_t *samples, size_t index, size_t bytes) {
    return bytes == 1   ? samples[index]
           : bytes == 2 ? ((const uint16_t *)samples)[index]
           : bytes == 4 ? ((const uint32_t *)samples)[index]
                        : ((const uint64_t *)samples)[index];
}

SHARED_INLINE void store_bits(uint8_t *samples, size_t index, size_t bytes, uint64_t bits) {
    if (bytes == 1)
        samples[index] = (uint8_t)bits;
    else if (bytes == 2)
        ((uint16_t *)samples)[index] = (uint16_t)bits;
    else if (bytes == 4)
        ((uint32_t *)samples)[index] = (uint32_t)bits;
    else
        ((uint64_t *)samples)[index] = bits;
}

SHARED_INLINE uint32_t bits_of_f32(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SHARED_INLINE uint64_t bits_of_f64(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

SHARED_INLINE float f32_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

SHARED_INLINE double f64_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

// Returns a sample's bits repeated to fill 64 bits.
SHARED_INLINE uint64_t repeated_bits(uint64_t bits, size_t bytes) {
    return bits * (UINT64_MAX / (UINT64_MAX >> (64 - 8 * bytes)));
}

// Returns the type's sign bit, or 0 for an unsigned type.
SHARED_INLINE uint64_t sign_bit(SampleType type) {
    return (uint64_t)sample_is_signed(type) << (8 * sample_bytes(type) - 1);
}

SHARED_INLINE int64_t sign_extended(SampleType type, uint64_t bits) {
    return (int64_t)((bits ^ sign_bit(type)) - sign_bit(type));
}

SHARED_INLINE double value_of_bits(SampleType type, uint64_t bits) {
    return type == SAMPLE_F32   ? f32_of_bits((uint32_t)bits)
           : type == SAMPLE_F64 ? f64_of_bits(bits)
           : type == SAMPLE_U64 ? (double)bits
                                : (double)sign_extended(type, bits);
}

// Converts a value to `type`. For an integer type it rounds to nearest with ties to even, clamps,
// and turns NaN into 0; `*clamped` counts the values that did not fit. A 64-bit maximum rounds up
// to a power of two as a double, so that power counts as fitting.
SHARED_INLINE uint64_t rounded_bits(SampleType type, double value, uint64_t *clamped) {
    if (sample_is_float(type))
        return type == SAMPLE_F32 ? bits_of_f32((float)value) : bits_of_f64(value);
    double least = (double)integer_least(type), greatest = (double)integer_greatest(type);
    double whole = rint(value);
    *clamped += !(whole >= least && whole <= greatest);
    if (whole >= greatest)
        return integer_greatest(type);
    if (whole >= least)
        return type == SAMPLE_U64 ? (uint64_t)whole : (uint64_t)(int64_t)whole;
    return whole < 0 ? (uint64_t)integer_least(type) : 0;
}

// Returns the top of the full range, which is also the alpha of an opaque pixel.
SHARED_INLINE uint64_t full_range_bits(SampleType type) {
    return type == SAMPLE_F32   ? bits_of_f32(1)
           : type == SAMPLE_F64 ? bits_of_f64(1)
                                : integer_greatest(type);
}
