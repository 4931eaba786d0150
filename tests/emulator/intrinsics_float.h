// Floating-point arithmetic and conversions with a stated rounding.
#pragma once

#include <limits>

#include "cuda_runtime.h"

#define DEFINE_ARITHMETIC(name, T)                                                                 \
    inline T name##add_rn(T a, T b) {                                                              \
        return a + b;                                                                              \
    }                                                                                              \
    inline T name##sub_rn(T a, T b) {                                                              \
        return a - b;                                                                              \
    }                                                                                              \
    inline T name##mul_rn(T a, T b) {                                                              \
        return a * b;                                                                              \
    }                                                                                              \
    inline T name##div_rn(T a, T b) {                                                              \
        return a / b;                                                                              \
    }
DEFINE_ARITHMETIC(__f, float)
DEFINE_ARITHMETIC(__d, double)
#undef DEFINE_ARITHMETIC

inline float __fmaf_rn(float a, float b, float c) {
    return fmaf(a, b, c);
}

inline float __fmaf_rd(float a, float b, float c) {
    float nearest = fmaf(a, b, c);
    bool is_above = fma(double{a}, double{b}, double{c} - nearest) < 0;
    return is_above ? nextafterf(nearest, -INFINITY) : nearest;
}

inline float __fdividef(float a, float b) {
    return a / b;
}

inline double __fma_rn(double a, double b, double c) {
    return fma(a, b, c);
}

inline float __frcp_rn(float value) {
    return 1 / value;
}

inline float __saturatef(float value) {
    return fminf(fmaxf(value, 0), 1);
}

// Conversions saturate. NaN gives 0 from f32 to 32 bits, and otherwise the top bit alone.
template <typename To, typename From>
To emulated_whole(From whole) {
    using Limits = std::numeric_limits<To>;
    if (whole != whole)
        return sizeof(From) + sizeof(To) == 8 ? 0 : static_cast<To>(1ull << (8 * sizeof(To) - 1));
    if (whole >= static_cast<From>(Limits::max()))
        return Limits::max();
    return whole <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(whole);
}

#define DEFINE_CONVERSION(name, From, To, converted)                                               \
    inline To name(From value) {                                                                   \
        return converted;                                                                          \
    }
#define DEFINE_CONVERSIONS(Real, name, Whole)                                                      \
    DEFINE_CONVERSION(__##Real##2##name##_rn, Real, Whole, emulated_whole<Whole>(rint(value)))     \
    DEFINE_CONVERSION(__##Real##2##name##_rz, Real, Whole, emulated_whole<Whole>(trunc(value)))    \
    DEFINE_CONVERSION(__##Real##2##name##_rd, Real, Whole, emulated_whole<Whole>(floor(value)))    \
    DEFINE_CONVERSION(__##Real##2##name##_ru, Real, Whole, emulated_whole<Whole>(ceil(value)))     \
    DEFINE_CONVERSION(__##name##2##Real##_rn, Whole, Real, static_cast<Real>(value))
DEFINE_CONVERSIONS(float, int, int)
DEFINE_CONVERSIONS(float, uint, unsigned)
DEFINE_CONVERSIONS(float, ll, long long)
DEFINE_CONVERSIONS(float, ull, unsigned long long)
DEFINE_CONVERSIONS(double, int, int)
DEFINE_CONVERSIONS(double, uint, unsigned)
DEFINE_CONVERSIONS(double, ll, long long)
DEFINE_CONVERSIONS(double, ull, unsigned long long)
DEFINE_CONVERSION(__double2float_rn, double, float, static_cast<float>(value))
DEFINE_CONVERSION(__float_as_int, float, int, emulated_bits<int>(value))
DEFINE_CONVERSION(__float_as_uint, float, unsigned, emulated_bits<unsigned>(value))
DEFINE_CONVERSION(__int_as_float, int, float, emulated_bits<float>(value))
DEFINE_CONVERSION(__uint_as_float, unsigned, float, emulated_bits<float>(value))
DEFINE_CONVERSION(__double_as_longlong, double, long long, emulated_bits<long long>(value))
DEFINE_CONVERSION(__longlong_as_double, long long, double, emulated_bits<double>(value))
DEFINE_CONVERSION(__double2loint, double, int, emulated_bits<int2>(value).x)
DEFINE_CONVERSION(__double2hiint, double, int, emulated_bits<int2>(value).y)
#undef DEFINE_CONVERSIONS
#undef DEFINE_CONVERSION

inline double __hiloint2double(int high, int low) {
    return emulated_bits<double>(int2{low, high});
}
