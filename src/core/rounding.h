// Rounding to a sample type: to nearest, ties to even, then clamped. NaN becomes 0.
//
// For each type there is round_to_u8(double) and round_f32_to_u8(float), and so on. Those of the
// float types only convert, so that code written for all ten types can call them too.
#pragma once

#include <math.h>

#include "core/sample.h"

// A 64-bit maximum rounds up to a power of two as a double, which `>=` allows for.
#define DEFINE_ROUNDING(id, name, T, least, greatest)                                              \
    SHARED_INLINE T round_to_##name(double value) {                                                \
        if (value >= (double)(greatest))                                                           \
            return greatest;                                                                       \
        if (value > (double)(least))                                                               \
            return (T)rint(value);                                                                 \
        return value < 0 ? (T)(least) : (T)0;                                                      \
    }                                                                                              \
    SHARED_INLINE T round_f32_to_##name(float value) {                                             \
        if (value >= (float)(greatest))                                                            \
            return greatest;                                                                       \
        if (value > (float)(least))                                                                \
            return (T)rintf(value);                                                                \
        return value < 0 ? (T)(least) : (T)0;                                                      \
    }
FOR_EACH_INTEGER_TYPE(DEFINE_ROUNDING)
#undef DEFINE_ROUNDING

#define DEFINE_NARROWING(id, name, T, least, greatest)                                             \
    SHARED_INLINE T round_to_##name(double value) {                                                \
        return (T)value;                                                                           \
    }                                                                                              \
    SHARED_INLINE T round_f32_to_##name(float value) {                                             \
        return (T)value;                                                                           \
    }
FOR_EACH_FLOAT_TYPE(DEFINE_NARROWING)
#undef DEFINE_NARROWING

// Whether arithmetic on this type is done in f32, which holds each of its values exactly.
SHARED_INLINE bool sample_fits_f32(SampleType type) {
    return type == SAMPLE_F32 || sample_bytes(type) <= 2;
}

// These have values that not even f64 holds.
SHARED_INLINE bool sample_is_integer64(SampleType type) {
    return type == SAMPLE_U64 || type == SAMPLE_S64;
}

// The limits of an integer type.
SHARED_INLINE uint64_t integer_greatest(SampleType type) {
    return UINT64_MAX >> (64 - 8 * sample_bytes(type) + sample_is_signed(type));
}

SHARED_INLINE int64_t integer_least(SampleType type) {
    return sample_is_signed(type) ? -(int64_t)integer_greatest(type) - 1 : 0;
}

#ifdef __cplusplus
extern "C++" {
// The same for templates: round_to<uint8_t>(value), from float or double.
template <typename T>
struct Rounding;
#define DEFINE_OVERLOADS(id, name, T, least, greatest)                                             \
    template <>                                                                                    \
    struct Rounding<T> {                                                                           \
        SHARED_INLINE T of(double value) {                                                         \
            return round_to_##name(value);                                                         \
        }                                                                                          \
        SHARED_INLINE T of(float value) {                                                          \
            return round_f32_to_##name(value);                                                     \
        }                                                                                          \
    };
FOR_EACH_SAMPLE_TYPE(DEFINE_OVERLOADS)
#undef DEFINE_OVERLOADS

template <typename T, typename Real>
SHARED_INLINE T round_to(Real value) {
    return Rounding<T>::of(value);
}
}
#endif
