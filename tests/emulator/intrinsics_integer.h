// Bit counts, permutations, wide products and arithmetic on the parts of a word.
#pragma once

#include <limits>

#include "cuda_runtime.h"

template <typename A, typename B, typename T = decltype(A{} + B{})>
T min(A a, B b) {
    if constexpr (std::is_floating_point_v<T>)
        return fmin(T(a), T(b));
    return T(a) < T(b) ? T(a) : T(b);
}

template <typename A, typename B, typename T = decltype(A{} + B{})>
T max(A a, B b) {
    if constexpr (std::is_floating_point_v<T>)
        return fmax(T(a), T(b));
    return T(a) > T(b) ? T(a) : T(b);
}

inline int __popc(unsigned bits) {
    return __builtin_popcount(bits);
}

inline int __popcll(uint64_t bits) {
    return __builtin_popcountll(bits);
}

inline int __clz(unsigned bits) {
    return bits ? __builtin_clz(bits) : 32;
}

inline int __clzll(uint64_t bits) {
    return bits ? __builtin_clzll(bits) : 64;
}

inline int __ffs(unsigned bits) {
    return __builtin_ffs(static_cast<int>(bits));
}

inline int __ffsll(uint64_t bits) {
    return __builtin_ffsll(static_cast<long long>(bits));
}

inline unsigned __brev(unsigned bits) {
    unsigned reversed = 0;
    for (unsigned i = 0; i < 32; i++)
        reversed |= (bits >> i & 1) << (31 - i);
    return reversed;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    uint64_t bytes = uint64_t{high} << 32 | low;
    unsigned result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= static_cast<unsigned>(bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return result;
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return static_cast<unsigned>((uint64_t{high} << 32 | low) << min(shift, 32u) >> 32);
}

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return static_cast<unsigned>((uint64_t{high} << 32 | low) >> min(shift, 32u));
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_lc(low, high, shift % 32);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __funnelshift_rc(low, high, shift % 32);
}

inline unsigned __umulhi(unsigned a, unsigned b) {
    return static_cast<unsigned>(uint64_t{a} * b >> 32);
}

inline int __mulhi(int a, int b) {
    return static_cast<int>(int64_t{a} * b >> 32);
}

inline unsigned long long __umul64hi(uint64_t a, uint64_t b) {
    return static_cast<uint64_t>(static_cast<unsigned __int128>(a) * b >> 64);
}

namespace emulated {

template <typename Part>
int64_t part_of(unsigned word, unsigned index) {
    return static_cast<Part>(word >> 8 * sizeof(Part) * index);
}

template <typename Part>
int64_t saturated(int64_t value) {
    return min(max(value, std::numeric_limits<Part>::min()), std::numeric_limits<Part>::max());
}

template <typename Part, typename Combine>
unsigned by_parts(unsigned first, unsigned second, Combine combine) {
    unsigned result = 0;
    for (unsigned i = 0; i < 4 / sizeof(Part); i++) {
        auto part = static_cast<std::make_unsigned_t<Part>>(
            combine(part_of<Part>(first, i), part_of<Part>(second, i)));
        result |= unsigned{part} << 8 * sizeof(Part) * i;
    }
    return result;
}

template <typename Part, typename Byte>
int64_t dot(unsigned parts, unsigned bytes) {
    int64_t sum = 0;
    for (unsigned i = 0; i < 4 / sizeof(Part); i++)
        sum += part_of<Part>(parts, i) * part_of<Byte>(bytes, i);
    return sum;
}

} // namespace emulated

#define DEFINE_DOT_PRODUCTS(T, Half, Byte)                                                         \
    inline T __dp4a(T a, T b, T sum) {                                                             \
        return static_cast<T>(sum + emulated::dot<Byte, Byte>(a, b));                              \
    }                                                                                              \
    inline T __dp2a_lo(T a, T b, T sum) {                                                          \
        return static_cast<T>(sum + emulated::dot<Half, Byte>(a, b));                              \
    }                                                                                              \
    inline T __dp2a_hi(T a, T b, T sum) {                                                          \
        return __dp2a_lo(a, b >> 16, sum);                                                         \
    }
DEFINE_DOT_PRODUCTS(unsigned, uint16_t, uint8_t)
DEFINE_DOT_PRODUCTS(int, int16_t, int8_t)
#undef DEFINE_DOT_PRODUCTS

#define DEFINE_BY_PARTS(name, Part, combined)                                                      \
    inline unsigned name(unsigned first, unsigned second) {                                        \
        using P = Part;                                                                            \
        return emulated::by_parts<P>(first, second,                                                \
                                     [](int64_t a, int64_t b) -> int64_t { return combined; });    \
    }
#define DEFINE_UNSIGNED(name, combined)                                                            \
    DEFINE_BY_PARTS(name##4, uint8_t, combined) DEFINE_BY_PARTS(name##2, uint16_t, combined)
#define DEFINE_EITHER_SIGN(name, combined)                                                         \
    DEFINE_UNSIGNED(name##u, combined)                                                             \
    DEFINE_BY_PARTS(name##s4, int8_t, combined) DEFINE_BY_PARTS(name##s2, int16_t, combined)
DEFINE_UNSIGNED(__vadd, a + b)
DEFINE_UNSIGNED(__vsub, a - b)
DEFINE_UNSIGNED(__vavgu, (a + b + 1) / 2)
DEFINE_UNSIGNED(__vhaddu, (a + b) / 2)
DEFINE_UNSIGNED(__vcmpeq, -(a == b))
DEFINE_UNSIGNED(__vcmpne, -(a != b))
DEFINE_UNSIGNED(__vseteq, a == b)
DEFINE_UNSIGNED(__vsetne, a != b)
DEFINE_UNSIGNED(__vaddus, emulated::saturated<P>(a + b))
DEFINE_UNSIGNED(__vsubus, emulated::saturated<P>(a - b))
DEFINE_EITHER_SIGN(__vmin, min(a, b))
DEFINE_EITHER_SIGN(__vmax, max(a, b))
DEFINE_EITHER_SIGN(__vabsdiff, max(a - b, b - a))
DEFINE_EITHER_SIGN(__vcmplt, -(a < b))
DEFINE_EITHER_SIGN(__vcmple, -(a <= b))
DEFINE_EITHER_SIGN(__vcmpgt, -(a > b))
DEFINE_EITHER_SIGN(__vcmpge, -(a >= b))
#undef DEFINE_EITHER_SIGN
#undef DEFINE_UNSIGNED
#undef DEFINE_BY_PARTS

inline unsigned __vabs4(unsigned word) {
    return __vabsdiffs4(word, 0);
}

inline unsigned __vsadu4(unsigned a, unsigned b) {
    return __dp4a(__vabsdiffu4(a, b), 0x01010101u, 0u);
}
