// The ten sample types.
#pragma once

#include "base/base.h"

typedef enum {
    SAMPLE_U8,
    SAMPLE_S8,
    SAMPLE_U16,
    SAMPLE_S16,
    SAMPLE_U32,
    SAMPLE_S32,
    SAMPLE_U64,
    SAMPLE_S64,
    SAMPLE_F32,
    SAMPLE_F64,
} SampleType;

enum {
    SAMPLE_TYPE_COUNT = SAMPLE_F64 + 1,
};

// X(enumerator, short name, C type, least value, greatest value)
#define FOR_EACH_INTEGER_TYPE(X)                                                                   \
    X(SAMPLE_U8, u8, uint8_t, 0, UINT8_MAX)                                                        \
    X(SAMPLE_S8, s8, int8_t, INT8_MIN, INT8_MAX)                                                   \
    X(SAMPLE_U16, u16, uint16_t, 0, UINT16_MAX)                                                    \
    X(SAMPLE_S16, s16, int16_t, INT16_MIN, INT16_MAX)                                              \
    X(SAMPLE_U32, u32, uint32_t, 0, UINT32_MAX)                                                    \
    X(SAMPLE_S32, s32, int32_t, INT32_MIN, INT32_MAX)                                              \
    X(SAMPLE_U64, u64, uint64_t, 0, UINT64_MAX)                                                    \
    X(SAMPLE_S64, s64, int64_t, INT64_MIN, INT64_MAX)
#define FOR_EACH_FLOAT_TYPE(X)                                                                     \
    X(SAMPLE_F32, f32, float, -__builtin_huge_valf(), __builtin_huge_valf())                       \
    X(SAMPLE_F64, f64, double, -__builtin_huge_val(), __builtin_huge_val())
#define FOR_EACH_SAMPLE_TYPE(X) FOR_EACH_INTEGER_TYPE(X) FOR_EACH_FLOAT_TYPE(X)

// This list is indexed by SampleType and ends with NULL.
extern const char *const sample_type_names[SAMPLE_TYPE_COUNT + 1];

SHARED_INLINE bool sample_is_float(SampleType type) {
    return type >= SAMPLE_F32;
}

SHARED_INLINE bool sample_is_signed(SampleType type) {
    return sample_is_float(type) || type % 2 == 1;
}

SHARED_INLINE size_t sample_bytes(SampleType type) {
    return sample_is_float(type) ? (size_t)4 << (type - SAMPLE_F32) : (size_t)1 << (type / 2);
}

// Returns whether arithmetic on this type is done in f32, which holds each of its values exactly.
SHARED_INLINE bool sample_fits_f32(SampleType type) {
    return type == SAMPLE_F32 || sample_bytes(type) <= 2;
}

// These two types have values that even f64 cannot hold exactly.
SHARED_INLINE bool sample_is_integer64(SampleType type) {
    return type == SAMPLE_U64 || type == SAMPLE_S64;
}

// These return the limits of an integer type.
SHARED_INLINE uint64_t integer_greatest(SampleType type) {
    return UINT64_MAX >> (64 - 8 * sample_bytes(type) + sample_is_signed(type));
}

SHARED_INLINE int64_t integer_least(SampleType type) {
    return sample_is_signed(type) ? -(int64_t)integer_greatest(type) - 1 : 0;
}

// Returns the top of the full range: the maximum for integers, 1 for floats.
double sample_full_range(SampleType type);

// `sample` need not be aligned. 64-bit integers are rounded to the nearest double.
double sample_as_double(SampleType type, const void *sample);

enum {
    SAMPLE_TEXT_BYTES = 32,
};
// Formats a sample with enough digits to tell it from the neighbouring values. Returns `text`.
const char *sample_as_text(SampleType type, const void *sample, char text[SAMPLE_TEXT_BYTES]);
