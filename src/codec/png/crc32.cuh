// This file computes the CRC-32 of bytes in shared memory. Each thread takes a piece, and
// multiplies its remainder by the power of x that moves it past the later pieces. The results are
// combined with XOR.
#pragma once

#include "gpu/block_scan.cuh"

constexpr unsigned CRC_PIECE_WORDS = 17; // odd, so that a warp reads all banks
constexpr unsigned CRC_MAX_PIECES = 512;
constexpr unsigned CRC_TABLE_ENTRIES = 256;

// Polynomials are reflected: bit 31 is the constant term.
__host__ __device__ constexpr unsigned crc_times_x(unsigned value, unsigned power = 1) {
    for (unsigned i = 0; i < power; i++)
        value = value >> 1 ^ (value & 1 ? 0xedb88320u : 0);
    return value;
}

__host__ __device__ constexpr unsigned crc_product(unsigned a, unsigned b) {
    unsigned product = 0;
    for (unsigned term = 0; term < 32; term++, b = crc_times_x(b))
        product ^= a << term >> 31 ? b : 0;
    return product;
}

struct CrcMovers {
    unsigned past_pieces[CRC_MAX_PIECES];
};

constexpr CrcMovers make_crc_movers() {
    constexpr unsigned ONE = 1u << 31, PAST_PIECE = crc_times_x(ONE, 32 * CRC_PIECE_WORDS);
    CrcMovers movers = {{ONE}};
    for (unsigned i = 1; i < CRC_MAX_PIECES; i++)
        movers.past_pieces[i] = crc_product(movers.past_pieces[i - 1], PAST_PIECE);
    return movers;
}

static __device__ const CrcMovers crc_movers = make_crc_movers();

struct CrcScratch {
    unsigned table[CRC_TABLE_ENTRIES];
    unsigned warp_sums[WARP_LANES];
};

// Returns the CRC-32 of `bytes` bytes, which must be at least one word and at most one piece for
// each thread. It needs at least 256 threads, and starts with a barrier.
__device__ __forceinline__ unsigned block_crc32(const unsigned *words, unsigned bytes,
                                                CrcScratch &scratch) {
    if (threadIdx.x < CRC_TABLE_ENTRIES)
        scratch.table[threadIdx.x] = crc_times_x(threadIdx.x, 8);
    __syncthreads();
    auto advance = [&](unsigned crc, unsigned byte_count) {
        for (unsigned i = 0; i < byte_count; i++)
            crc = crc >> 8 ^ scratch.table[crc & UINT8_MAX];
        return crc;
    };
    // Pieces are counted from the end, so that only the first in memory is short.
    int end = int(bytes / 4) - int(threadIdx.x * CRC_PIECE_WORDS);
    unsigned crc = 0;
    if (end > 0) {
        int first = max(end - int(CRC_PIECE_WORDS), 0);
        crc = first == 0 ? UINT32_MAX : 0;
        for (int i = first; i < end; i++)
            crc = advance(crc ^ words[i], 4);
        crc = crc_product(crc, crc_movers.past_pieces[threadIdx.x]);
    }
    auto add = [](unsigned a, unsigned b) { return a ^ b; };
    crc = block_scan(crc, add, 0u, scratch.warp_sums).total;
    unsigned tail = words[bytes / 4] & ((1u << bytes % 4 * 8) - 1);
    return ~advance(crc ^ tail, bytes % 4);
}
