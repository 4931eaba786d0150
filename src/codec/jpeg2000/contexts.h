// These are the states of the MQ decoder (ITU-T T.800, annex C), and the contexts that its
// decisions are coded in (annex D). The GPU and the CPU build their tables from them.
#pragma once

#include "codec/jpeg2000/code_block.h"

#ifdef __CUDACC__
#define CODER_INLINE static __device__ __forceinline__
#define CODER_TABLE static __device__ const
#else
#define CODER_INLINE SHARED_INLINE
#define CODER_TABLE static const
#endif

// Contexts 0 to 8 are those of a sample's first set bit.
enum {
    SIGN_CONTEXTS = 9,
    FIRST_REFINEMENT_CONTEXTS = 14,
    LATER_REFINEMENT_CONTEXT = 16,
    RUN_CONTEXT = 17,
    UNIFORM_CONTEXT = 18,
    CONTEXT_COUNT = 19,
    ESTIMATE_COUNT = 47,
};

typedef struct {
    uint16_t chance; // This is the share of the interval that the less likely decision gets.
    uint8_t after_likely, after_unlikely;
} Estimate;

// This is table C.2 of the standard.
CODER_TABLE Estimate ESTIMATES[ESTIMATE_COUNT] = {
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
enum {
    NEIGHBOURHOODS = 512,
    CENTRE = 0020,
    BESIDE = 0050,
    ABOVE_AND_BELOW = 0202,
    DIAGONAL = 0505,
};

// A state is numbered by twice its estimate plus its likely decision. Its word has the chance in
// the upper half. Then come a byte for the state after a likely decision, seven bits for the one
// after an unlikely decision, and the likely decision.
CODER_INLINE uint32_t word_of_state(unsigned state) {
    unsigned index = state / 2, likely = state % 2;
    Estimate estimate = ESTIMATES[index];
    unsigned swaps = index == 0 || index == 6 || index == 14;
    return (uint32_t)estimate.chance << 16 | (2u * estimate.after_likely + likely) << 8 |
           (2u * estimate.after_unlikely + (likely ^ swaps)) << 1 | likely;
}

// Returns the state that a context has at the start of a code-block.
CODER_INLINE unsigned first_state(unsigned context) {
    return 2 * (context == 0                 ? 4
                : context == RUN_CONTEXT     ? 3
                : context == UNIFORM_CONTEXT ? 46
                                             : 0);
}

CODER_INLINE int at_most(int value, int most) {
    return value < most ? value : most;
}

CODER_INLINE int count_ones(unsigned bits) {
    int count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

// This is table D.1 of the standard.
CODER_INLINE int significance_context(unsigned subband, unsigned around) {
    int along = count_ones(around & (subband == SUBBAND_HL ? ABOVE_AND_BELOW : BESIDE));
    int straight = count_ones(around & (BESIDE | ABOVE_AND_BELOW)), across = straight - along;
    int diagonal = count_ones(around & DIAGONAL);
    if (subband == SUBBAND_HH)
        return diagonal >= 3   ? 8
               : diagonal == 2 ? 6 + at_most(straight, 1)
                               : 3 * diagonal + at_most(straight, 2);
    return along == 2   ? 8
           : along == 1 ? (across ? 7 : 5 + at_most(diagonal, 1))
           : across     ? 2 + across
                        : at_most(diagonal, 2);
}

// The index has two bits each for the samples above, to the left, to the right and below.
CODER_INLINE unsigned sign_index(unsigned significant, unsigned negative) {
    return (significant & (BESIDE | ABOVE_AND_BELOW)) >> 1 |
           (negative & (BESIDE | ABOVE_AND_BELOW));
}

// Returns 1 or -1 for a significant sample at this place of an index, and otherwise 0.
CODER_INLINE int sign_at(unsigned index, unsigned place) {
    unsigned bits = index >> 2 * place & 3;
    return (bits == 1) - (bits == 3);
}

// These are tables D.2 and D.3 of the standard. It returns twice the context, plus the predicted
// sign.
CODER_INLINE unsigned sign_context(unsigned index) {
    int vertical = sign_at(index, 0) + sign_at(index, 3),
        horizontal = sign_at(index, 1) + sign_at(index, 2);
    int leaning = 3 * ((horizontal > 0) - (horizontal < 0)) + (vertical > 0) - (vertical < 0);
    return 2 * (unsigned)(SIGN_CONTEXTS + (leaning < 0 ? -leaning : leaning)) + (leaning < 0);
}
