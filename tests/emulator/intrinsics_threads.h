// Barriers and warp operations.
#pragma once

#include "cuda_runtime.h"

constexpr int warpSize = EMULATED_LANES;

inline void __syncthreads() {
    emulated_barrier(false);
}

inline int __syncthreads_count(int vote) {
    return static_cast<int>(emulated_barrier(vote != 0));
}

inline int __syncthreads_or(int vote) {
    return emulated_barrier(vote != 0) != 0;
}

inline int __syncthreads_and(int vote) {
    return emulated_barrier(vote == 0) == 0;
}

inline void __nanosleep(unsigned) {
    emulated_yield();
}

inline void __trap() {
    emulated_trap("the kernel trapped");
}

namespace emulated {

inline unsigned lane() {
    return threadIdx.x % EMULATED_LANES;
}

inline uint64_t nothing(const uint64_t *, unsigned, unsigned) {
    return 0;
}

inline uint64_t value_of(const uint64_t *values, unsigned present, unsigned source) {
    return present >> source & 1 ? values[source] : UINT64_MAX / 255 * EMULATED_GARBAGE;
}

inline uint64_t lanes_like(const uint64_t *values, unsigned present, unsigned model) {
    unsigned lanes = 0;
    for (unsigned i = 0; i < EMULATED_LANES; i++)
        lanes |= unsigned{values[i] == values[model]} << i;
    return lanes & present;
}

template <typename T, T (*combine)(T, T)>
uint64_t reduced(const uint64_t *values, unsigned present, unsigned) {
    T total = static_cast<T>(values[__builtin_ctz(present)]);
    while (present &= present - 1)
        total = combine(total, static_cast<T>(values[__builtin_ctz(present)]));
    return static_cast<uint64_t>(total);
}

// As in CUDA, narrow integers come back as int.
template <typename T>
auto shuffle(unsigned mask, T value, unsigned source) {
    static_assert(std::is_arithmetic_v<T>, "a shuffle moves one number");
    return emulated_bits<decltype(+value)>(
        emulated_meet(mask, value_of, emulated_bits<uint64_t>(+value), source));
}

} // namespace emulated

inline void __syncwarp(unsigned mask = UINT32_MAX) {
    emulated_meet(mask, emulated::nothing, 0, 0);
}

// A warp may diverge anywhere, so this is a legal answer.
inline unsigned __activemask() {
    return 1u << emulated::lane();
}

template <typename T>
auto __shfl_sync(unsigned mask, T value, unsigned source, unsigned width = EMULATED_LANES) {
    return emulated::shuffle(mask, value, emulated::lane() / width * width + source % width);
}

template <typename T>
auto __shfl_up_sync(unsigned mask, T value, unsigned delta, unsigned width = EMULATED_LANES) {
    unsigned lane = emulated::lane();
    return emulated::shuffle(mask, value, lane % width >= delta ? lane - delta : lane);
}

template <typename T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, unsigned width = EMULATED_LANES) {
    unsigned lane = emulated::lane();
    return emulated::shuffle(mask, value, lane % width + delta < width ? lane + delta : lane);
}

template <typename T>
auto __shfl_xor_sync(unsigned mask, T value, unsigned flipped, unsigned width = EMULATED_LANES) {
    unsigned lane = emulated::lane(), source = lane ^ flipped % EMULATED_LANES;
    return emulated::shuffle(mask, value, source / width <= lane / width ? source : lane);
}

template <typename T>
unsigned __match_any_sync(unsigned mask, T value) {
    return static_cast<unsigned>(emulated_meet(mask, emulated::lanes_like,
                                               emulated_bits<uint64_t>(value), emulated::lane()));
}

// The reductions are Ampere's, so kernels use them only behind a check of __CUDA_ARCH__.
#define DEFINE_REDUCTION(name, T, combined)                                                        \
    inline T emulated_##name(T a, T b) {                                                           \
        return combined;                                                                           \
    }                                                                                              \
    inline T __reduce_##name##_sync(unsigned mask, T value) {                                      \
        return static_cast<T>(emulated_meet(mask, emulated::reduced<T, emulated_##name>,           \
                                            static_cast<uint64_t>(value), 0));                     \
    }
DEFINE_REDUCTION(add, unsigned, a + b)
DEFINE_REDUCTION(min, unsigned, a < b ? a : b)
DEFINE_REDUCTION(max, unsigned, a > b ? a : b)
DEFINE_REDUCTION(add, int, a + b)
DEFINE_REDUCTION(min, int, a < b ? a : b)
DEFINE_REDUCTION(max, int, a > b ? a : b)
DEFINE_REDUCTION(and, unsigned, (a & b))
DEFINE_REDUCTION(or, unsigned, a | b)
DEFINE_REDUCTION(xor, unsigned, a ^ b)
#undef DEFINE_REDUCTION

inline unsigned __ballot_sync(unsigned mask, int vote) {
    return __reduce_or_sync(mask, unsigned{vote != 0} << emulated::lane());
}

inline int __any_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, vote) != 0;
}

inline int __all_sync(unsigned mask, int vote) {
    return __ballot_sync(mask, !vote) == 0;
}
