// How a block hands 64 bits to a later block of its launch. A block may wait only for earlier
// blocks, which start first.
#pragma once

#include "gpu/launch.cuh"

// A Mailbox is zero until a value is posted. Each word holds half of the value and the POSTED flag,
// so no fence is needed.
struct alignas(16) Mailbox {
    uint64_t low, high;
};

constexpr uint64_t POSTED = uint64_t{1} << 32;

__device__ __forceinline__ void post(volatile Mailbox *box, uint64_t bits) {
    box->low = POSTED | (bits & UINT32_MAX);
    box->high = POSTED | bits >> 32;
}

__device__ __forceinline__ Mailbox peek(const Mailbox *box) {
#ifdef __CUDA_ARCH__
    Mailbox seen;
    asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];"
                 : "=l"(seen.low), "=l"(seen.high)
                 : "l"(box));
    return seen;
#else
    return *box;
#endif
}

// Waits until a value is posted, and returns it. `seen` is the result of an earlier peek.
__device__ __forceinline__ uint64_t collect(const Mailbox *box, Mailbox seen) {
    while (!(seen.low & seen.high & POSTED))
        seen = peek(box);
    return (seen.low & UINT32_MAX) | seen.high << 32;
}

__device__ __forceinline__ uint64_t collect(const Mailbox *box) {
    return collect(box, peek(box));
}
