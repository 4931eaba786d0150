// This is the MQ decoder, which turns a code-block's codes into decisions (ITU-T T.800, annex C).
// Each thread has a decoder of its own.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "codec/jpeg2000/contexts.h"
}

namespace {

constexpr unsigned BLOCK_THREADS = 64;

struct CoderTables {
    uint32_t states[2 * ESTIMATE_COUNT];
    uint32_t contexts[CONTEXT_COUNT][BLOCK_THREADS]; // Each thread has a column of state words.
    uint8_t significance_contexts[4][NEIGHBOURHOODS];
    uint8_t sign_contexts[256];
};

// All threads of a block call this.
__device__ __forceinline__ void fill_tables(CoderTables &tables) {
    for (unsigned i = threadIdx.x; i < 2 * ESTIMATE_COUNT; i += BLOCK_THREADS)
        tables.states[i] = word_of_state(i);
    for (unsigned i = threadIdx.x; i < 4 * NEIGHBOURHOODS; i += BLOCK_THREADS)
        tables.significance_contexts[i / NEIGHBOURHOODS][i % NEIGHBOURHOODS] =
            uint8_t(significance_context(i / NEIGHBOURHOODS, i % NEIGHBOURHOODS));
    for (unsigned i = threadIdx.x; i < COUNT_OF(tables.sign_contexts); i += BLOCK_THREADS)
        tables.sign_contexts[i] = uint8_t(sign_context(i));
    __syncthreads();
}

// Any bytes are valid codes. Past their end it reads 0xff, as the standard asks.
class ArithmeticDecoder {
  public:
    __device__ __forceinline__ ArithmeticDecoder(CoderTables &tables, const uint8_t *codes,
                                                 unsigned size)
        : tables(tables), codes(codes), size(size) {
        for (unsigned context = 0; context < CONTEXT_COUNT; context++)
            tables.contexts[context][threadIdx.x] = tables.states[first_state(context)];
        byte = byte_at(0);
        next_byte = byte_at(1);
        code = byte << 16;
        take_byte();
        code <<= 7;
        bits_left -= 7;
    }

    __device__ __forceinline__ unsigned decide(unsigned context) {
        uint32_t &state = tables.contexts[context][threadIdx.x];
        uint32_t word = state, chance = word >> 16, rest = interval - chance;
        bool is_low = code >> 16 < chance;
        interval = is_low ? chance : rest;
        code -= is_low ? 0 : chance << 16;
        // The larger part of the interval stands for the likely decision.
        bool is_unlikely = is_low != (rest < chance);
        if (interval < HALF) {
            state = tables.states[(is_unlikely ? word >> 1 : word >> 8) & 127];
            widen();
        }
        return (word & 1) ^ is_unlikely;
    }

    __device__ __forceinline__ unsigned decide_significance(unsigned subband, unsigned around) {
        return decide(tables.significance_contexts[subband][around]);
    }

    __device__ __forceinline__ unsigned decide_sign(unsigned significant, unsigned negative) {
        unsigned entry = tables.sign_contexts[sign_index(significant, negative)];
        return decide(entry / 2) ^ entry % 2;
    }

  private:
    static constexpr uint32_t HALF = 0x8000, LEAST_MARKER = 0x90;

    __device__ __forceinline__ uint32_t byte_at(unsigned index) const {
        return index < size ? codes[index] : 0xff;
    }

    // A marker ends the codes. After any other 0xff, a byte has only seven new bits.
    __device__ __forceinline__ void take_byte() {
        bool is_stuffed = byte == 0xff;
        if (is_stuffed && next_byte >= LEAST_MARKER) {
            code += 0xff00;
            bits_left = 8;
        } else {
            code += next_byte << (8 + is_stuffed);
            bits_left = 8 - is_stuffed;
            byte = next_byte;
            next_byte = byte_at(++position);
        }
    }

    // The interval is never empty, so this shifts by at most 15 bits and takes at most three bytes.
    __device__ __forceinline__ void widen() {
        unsigned shift = unsigned(__clz(int(interval))) - 16;
        interval <<= shift;
        while (shift > bits_left) {
            code <<= bits_left;
            shift -= bits_left;
            take_byte();
        }
        code <<= shift;
        bits_left -= shift;
    }

    CoderTables &tables;
    const uint8_t *codes;
    unsigned size, position = 1; // The position is that of `next_byte`.
    uint32_t byte, next_byte, code, bits_left, interval = HALF;
};

} // namespace
