// The arithmetic that turns a sample of one type into a sample of another.
#pragma once

#include <float.h>

#include "image/sample_bits.h"

typedef enum {
    ARITHMETIC_F32,
    ARITHMETIC_F64,
    ARITHMETIC_INTEGER, // casts of 64-bit integers, which f64 cannot hold
} Arithmetic;

typedef enum {
    MAPPING_CAST,    // x
    MAPPING_AFFINE,  // scale * x + offset, fused
    MAPPING_STRETCH, // the affine result, times top / span
} Mapping;

// For f32 arithmetic, every field holds an f32 value.
typedef struct {
    double scale, offset;
    double top, span, inverse_span;
} Coefficients;

enum {
    CONVERSION_LANES = 4, // alpha recurs every 2 or 4 samples
};

typedef struct {
    Arithmetic arithmetic;
    Mapping mapping;
    // Sample i uses lane i % 4. Only the lanes of alpha differ from the others.
    Coefficients lanes[CONVERSION_LANES];
    // If a lane's origin is not 0, a 64-bit integer is replaced by its order_key minus the origin.
    // This keeps apart neighbouring values that are too large for f64 to tell apart.
    uint64_t origins[CONVERSION_LANES];
} Conversion;

// A Conversion in f32, laid out for vector code: the lanes of each coefficient lie side by side.
typedef struct {
    float scale[CONVERSION_LANES], offset[CONVERSION_LANES];
    float top[CONVERSION_LANES], span[CONVERSION_LANES], inverse_span[CONVERSION_LANES];
} LanesF32;

// A cast is expressed as 1 * x + (-0), which changes no value.
static inline LanesF32 lanes_in_f32(const Conversion *conversion) {
    LanesF32 lanes;
    for (size_t i = 0; i < CONVERSION_LANES; i++) {
        const Coefficients *by = &conversion->lanes[i];
        lanes.scale[i] = conversion->mapping == MAPPING_CAST ? 1 : (float)by->scale;
        lanes.offset[i] = conversion->mapping == MAPPING_CAST ? -0.0f : (float)by->offset;
        lanes.top[i] = (float)by->top;
        lanes.span[i] = (float)by->span;
        lanes.inverse_span[i] = (float)by->inverse_span;
    }
    return lanes;
}

// Returns value * top / span. It multiplies by the reciprocal and then corrects once, because the
// product alone would get ties and the end of the range wrong. Only integers are stretched in f32,
// so all values here are finite.
SHARED_INLINE float stretch_f32(float value, float top, float span, float inverse_span) {
    float dividend = value * top, estimate = dividend * inverse_span;
    return fmaf(fmaf(-estimate, span, dividend), inverse_span, estimate);
}

SHARED_INLINE double stretch_f64(double value, double top, double span, double inverse_span) {
    double dividend = value * top, estimate = dividend * inverse_span;
    double corrected = fma(fma(-estimate, span, dividend), inverse_span, estimate);
    return corrected == corrected ? corrected : estimate; // the correction turns infinity to NaN
}

SHARED_INLINE float map_f32(Mapping mapping, const Coefficients *by, float value) {
    if (mapping != MAPPING_CAST)
        value = fmaf(value, (float)by->scale, (float)by->offset);
    if (mapping == MAPPING_STRETCH)
        value = stretch_f32(value, (float)by->top, (float)by->span, (float)by->inverse_span);
    return value;
}

SHARED_INLINE double map_f64(Mapping mapping, const Coefficients *by, double value) {
    if (mapping != MAPPING_CAST)
        value = fma(value, by->scale, by->offset);
    if (mapping == MAPPING_STRETCH)
        value = stretch_f64(value, by->top, by->span, by->inverse_span);
    return value;
}

// Clamps a finite value to the range of f32, so that a cast does not make it infinite.
SHARED_INLINE double clamp_to_f32(double value, uint64_t *clamped) {
    bool overflows = fabs(value) > FLT_MAX && fabs(value) <= DBL_MAX;
    *clamped += overflows;
    return overflows ? copysign((double)FLT_MAX, value) : value;
}

SHARED_INLINE uint64_t cast_integer(SampleType from, SampleType to, uint64_t bits,
                                    uint64_t *clamped) {
    int64_t value = sign_extended(from, bits);
    bool is_negative = sample_is_signed(from) && value < 0;
    if (to == SAMPLE_F32)
        return bits_of_f32(is_negative ? (float)value : (float)bits);
    if (is_negative ? value >= integer_least(to) : bits <= integer_greatest(to))
        return (uint64_t)value;
    ++*clamped;
    return is_negative ? (uint64_t)integer_least(to) : integer_greatest(to);
}

SHARED_INLINE bool bits_are_finite(SampleType type, uint64_t bits) {
    return !sample_is_float(type) || fabs(value_of_bits(type, bits)) <= DBL_MAX;
}

// Returns an unsigned number that is as wide as the sample and sorts in the same order.
SHARED_INLINE uint64_t order_key(SampleType type, uint64_t bits) {
    uint64_t sign = sign_bit(type);
    return bits ^ (sample_is_float(type) && (bits & sign) ? sign | (sign - 1) : sign);
}

SHARED_INLINE uint64_t bits_of_order_key(SampleType type, uint64_t key) {
    uint64_t sign = sign_bit(type);
    return key ^ (sample_is_float(type) && !(key & sign) ? sign | (sign - 1) : sign);
}

SHARED_INLINE double sample_to_f64(SampleType type, uint64_t origin, uint64_t bits) {
    return origin ? (double)(order_key(type, bits) - origin) : value_of_bits(type, bits);
}

// Converts sample `index` of a row. Every back end must give the same result.
SHARED_INLINE uint64_t convert_sample(const Conversion *conversion, SampleType from, SampleType to,
                                      size_t index, uint64_t bits, uint64_t *clamped) {
    if (conversion->arithmetic == ARITHMETIC_INTEGER)
        return cast_integer(from, to, bits, clamped);
    const Coefficients *by = &conversion->lanes[index % CONVERSION_LANES];
    double value = sample_to_f64(from, conversion->origins[index % CONVERSION_LANES], bits);
    if (conversion->arithmetic == ARITHMETIC_F32)
        value = map_f32(conversion->mapping, by, (float)value);
    else if (conversion->mapping == MAPPING_CAST && to == SAMPLE_F32)
        value = clamp_to_f32(value, clamped);
    else
        value = map_f64(conversion->mapping, by, value);
    return rounded_bits(to, value, clamped);
}

// `index` is the position of a sample within its row.
SHARED_INLINE bool is_alpha_sample(Shape shape, size_t index) {
    return has_extra_channel(shape) && ((index + 1) & (shape.channels - 1)) == 0;
}
