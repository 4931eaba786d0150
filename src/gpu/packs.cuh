// These types move several samples in one wide access, and keep them in as few registers as
// possible.
#pragma once

#include <type_traits>

#include "gpu/launch.cuh"

constexpr unsigned CHUNK_BYTES = sizeof(uint4), CHUNK_WORDS = CHUNK_BYTES / 4;

template <size_t BYTES>
using UnsignedOf = std::conditional_t<
    BYTES == 1, uint8_t,
    std::conditional_t<BYTES == 2, uint16_t, std::conditional_t<BYTES == 4, uint32_t, uint64_t>>>;

// N values that move in the widest accesses their size allows.
template <typename T, unsigned N>
struct alignas((sizeof(T) * N | CHUNK_BYTES) & -(sizeof(T) * N | CHUNK_BYTES)) Pack {
    T at[N];
};

using Chunk = Pack<uint32_t, CHUNK_WORDS>;

// Samples of 1, 2 or 4 bytes, kept in words so that they stay packed in registers.
template <unsigned BYTES, unsigned N>
using Samples = Pack<uint32_t, BYTES * N / 4>;

template <unsigned BYTES, typename Words>
__device__ __forceinline__ uint32_t sample_of(const Words &words, unsigned index) {
    return static_cast<UnsignedOf<BYTES>>(words.at[index * BYTES / 4] >> index * BYTES % 4 * 8);
}

// Packs the low BYTES bytes of each value into words.
template <unsigned BYTES, unsigned N>
__device__ __forceinline__ Samples<BYTES, N> pack_samples(const uint32_t (&values)[N]) {
    Samples<BYTES, N> packed;
#pragma unroll
    for (unsigned i = 0; i < N * BYTES / 4; i++) {
        const uint32_t *part = values + i * 4 / BYTES;
        if constexpr (BYTES == 4)
            packed.at[i] = part[0];
        else if constexpr (BYTES == 2)
            packed.at[i] = __byte_perm(part[0], part[1], 0x5410);
        else
            packed.at[i] = __byte_perm(__byte_perm(part[0], part[1], 0x40),
                                       __byte_perm(part[2], part[3], 0x40), 0x5410);
    }
    return packed;
}

// These two move the first `bytes` bytes of the words one by one, for a row's ragged end or an
// unaligned row. Loading leaves the other bytes as they are.
template <unsigned N>
__device__ __forceinline__ void load_bytes(Pack<uint32_t, N> &words, const uint8_t *from,
                                           unsigned bytes) {
#pragma unroll
    for (unsigned i = 0; i < 4 * N; i++)
        if (i < bytes)
            words.at[i / 4] = (words.at[i / 4] & ~(0xffu << i % 4 * 8)) | uint32_t{from[i]}
                                                                              << i % 4 * 8;
}

template <unsigned N>
__device__ __forceinline__ void store_bytes(uint8_t *to, const Pack<uint32_t, N> &words,
                                            unsigned bytes) {
#pragma unroll
    for (unsigned i = 0; i < 4 * N; i++)
        if (i < bytes)
            to[i] = uint8_t(sample_of<1>(words, i));
}

// Works like store_bytes, but stores whole words where it can. `to` must be aligned to a word, and
// `bytes` must be less than the size of `words`.
template <unsigned N>
__device__ __forceinline__ void store_start(uint8_t *to, const Pack<uint32_t, N> &words,
                                            unsigned bytes) {
    uint32_t rest = words.at[0];
#pragma unroll
    for (unsigned i = 0; i + 1 < N; i++)
        if (i < bytes / 4)
            reinterpret_cast<uint32_t *>(to)[i] = words.at[i], rest = words.at[i + 1];
    store_bytes(to + bytes / 4 * 4, Pack<uint32_t, 1>{{rest}}, bytes % 4);
}
