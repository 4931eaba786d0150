// This is the MQ decoder, which turns a code-block's codes into decisions (ITU-T T.800, annex C),
// and the contexts that the decisions are coded in (annex D). Each thread has a decoder of its own.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "codec/jpeg2000/code_block.h"
}

namespace {

constexpr unsigned BLOCK_THREADS = 64;

// Contexts 0 to 8 are those of a sample's first set bit.
constexpr unsigned SIGN_CONTEXTS = 9, FIRST_REFINEMENT_CONTEXTS = 14, LATER_REFINEMENT_CONTEXT = 16,
                   RUN_CONTEXT = 17, UNIFORM_CONTEXT = 18, CONTEXT_COUNT = 19;

struct Estimate {
    uint16_t chance; // This is the share of the interval that the less likely decision gets.
    uint8_t after_likely, after_unlikely;
};

// This is table C.2 of the standard.
constexpr unsigned ESTIMATE_COUNT = 47;
__device__ const Estimate ESTIMATES[ESTIMATE_COUNT] = {
    {0x5601, 1, 1},   {0x3401, 2, 6},   {0x1801, 3, 9},   {0x0ac1, 4, 12},  {0x0521, 5, 29},
    {0x0221, 38, 33}, {0x5601, 7, 6},   {0x5401, 8, 14},  {0x4801, 9, 14},  {0x3801, 10, 14},
    {0x3001, 11, 17}, {0x2401, 12, 18}, {0x1c01, 13, 20}, {0x1601, 29, 21}, {0x5601, 15, 14},
    {0x5401, 16, 14}, {0x5101, 17, 15}, {0x4801, 18, 16}, {0x3801, 19, 17}, {0x3401, 20, 18},
    {0x3001, 21, 19}, {0x2801, 22, 19}, {0x2401, 23, 20}, {0x2201, 24, 21}, {0x1c01, 25, 22},
    {0x1801, 26, 23}, {0x1601, 27, 24}, {0x1401, 28, 25}, {0x1201, 29, 26}, {0x1101, 30, 27},
    {0x0ac1, 31, 28}, {0x09c1, 32, 29}, {0x08a1, 33, 30}, {0x0521, 34, 31}, {0x0441, 35, 32},
    {0x02a1, 36, 33}, {0x0221, 37, 34}, {0x0141, 38, 35}, {0x0111, 39, 36}, {0x0085, 40, 37},
    {0x0049, 41, 38}, {0x0025, 42, 39}, {0x0015, 43, 40}, {0x0009, 44, 41}, {0x0005, 45, 42},
    {0x0001, 45, 43}, {0x5601, 46, 46}};

// A neighbourhood has a bit for each of 3x3 samples, in reading order from the lowest bit.
constexpr unsigned NEIGHBOURHOODS = 512, CENTRE = 0020, BESIDE = 0050, ABOVE_AND_BELOW = 0202,
                   DIAGONAL = 0505;

// A state is numbered by twice its estimate plus its likely decision. Its word has the chance in
// the upper half. Then come a byte for the state after a likely decision, seven bits for the one
// after an unlikely decision, and the likely decision.
struct CoderTables {
    uint32_t states[2 * ESTIMATE_COUNT];
    uint32_t contexts[CONTEXT_COUNT][BLOCK_THREADS]; // Each thread has a column of state words.
    uint8_t significance_contexts[4][NEIGHBOURHOODS];
    uint8_t sign_contexts[256]; // An entry has twice the context, plus the predicted sign.
};

__device__ __forceinline__ uint32_t word_of_state(unsigned state) {
    unsigned index = state / 2, likely = state % 2;
    Estimate estimate = ESTIMATES[index];
    unsigned swaps = index == 0 || index == 6 || index == 14;
    return uint32_t{estimate.chance} << 16 | (2u * estimate.after_likely + likely) << 8 |
           (2u * estimate.after_unlikely + (likely ^ swaps)) << 1 | likely;
}

// This is table D.1 of the standard.
__device__ __forceinline__ int significance_context(unsigned subband, unsigned around) {
    int along = __popc(around & (subband == SUBBAND_HL ? ABOVE_AND_BELOW : BESIDE));
    int straight = __popc(around & (BESIDE | ABOVE_AND_BELOW)), across = straight - along;
    int diagonal = __popc(around & DIAGONAL);
    if (subband == SUBBAND_HH)
        return diagonal >= 3   ? 8
               : diagonal == 2 ? 6 + min(straight, 1)
                               : 3 * diagonal + min(straight, 2);
    return along == 2   ? 8
           : along == 1 ? (across ? 7 : 5 + min(diagonal, 1))
           : across     ? 2 + across
                        : min(diagonal, 2);
}

// The index has two bits each for the samples above, to the left, to the right and below.
__device__ __forceinline__ unsigned sign_index(unsigned significant, unsigned negative) {
    return (significant & (BESIDE | ABOVE_AND_BELOW)) >> 1 |
           (negative & (BESIDE | ABOVE_AND_BELOW));
}

// These are tables D.2 and D.3 of the standard.
__device__ __forceinline__ unsigned sign_context(unsigned index) {
    auto sign = [index](unsigned place) {
        unsigned bits = index >> 2 * place & 3;
        return (bits == 1) - (bits == 3);
    };
    int vertical = max(-1, min(sign(0) + sign(3), 1)),
        horizontal = max(-1, min(sign(1) + sign(2), 1));
    int leaning = 3 * horizontal + vertical;
    return 2 * (SIGN_CONTEXTS + unsigned(leaning < 0 ? -leaning : leaning)) + (leaning < 0);
}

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
        for (unsigned context = 0; context < CONTEXT_COUNT; context++) {
            unsigned estimate = context == 0                 ? 4
                                : context == RUN_CONTEXT     ? 3
                                : context == UNIFORM_CONTEXT ? 46
                                                             : 0;
            tables.contexts[context][threadIdx.x] = tables.states[2 * estimate];
        }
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
