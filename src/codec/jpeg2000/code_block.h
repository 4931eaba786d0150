// A code-block is a rectangle of one subband's coefficients, coded by itself, one bit-plane after
// another. The host finds code-blocks in packets, and either device decodes them.
#pragma once

#include "base/base.h"

enum {
    J2K_MAX_BLOCK_SIDE = 64, // Our decoders keep a row of a code-block in the bits of one word.
    J2K_STRIPE_ROWS = 4,     // A coding pass takes this many rows at a time.
    J2K_MAX_PLANES = 30,
    J2K_MAX_AVX2_SIDE = 1024, // The AVX2 decoder takes tiles of up to this width and height.
};

// The first letter is for the rows and the second for the columns: L is low-pass and H high-pass.
typedef enum {
    SUBBAND_LL,
    SUBBAND_HL,
    SUBBAND_LH,
    SUBBAND_HH,
} Subband;

// While a code-block is decoded, each of its stripes has these masks, and then one for each
// bit-plane of the magnitudes, the highest first. A mask has a word for each row.
enum {
    MASK_SIGNIFICANT, // A set bit of the magnitude has been found.
    MASK_NEGATIVE,
    MASK_VISITED, // The first pass of this bit-plane has coded the sample.
    MASK_REFINED, // A bit after the first set one has been coded.
    STATE_MASKS,
};

typedef struct {
    uint32_t first_byte, byte_count; // These locate its codes among those of its batch.
    uint32_t first_word;             // Its masks start here among those of its batch.
    float half_step;                 // This is half of the quantiser's step.
    // It lies here in its component, which has each level's subbands in its four quarters.
    uint16_t left, top;
    uint8_t width, height, component, subband;
    uint8_t planes; // A magnitude has this many bits, of which the passes may leave out the last.
    uint8_t passes;
} CodeBlock;

// The highest bit-plane has one pass, and each of the others has three.
SHARED_INLINE unsigned coded_planes(const CodeBlock *block) {
    return (block->passes + 4u) / 3;
}

SHARED_INLINE unsigned words_per_stripe(const CodeBlock *block) {
    return (STATE_MASKS + coded_planes(block)) * J2K_STRIPE_ROWS;
}

SHARED_INLINE unsigned stripes_of(const CodeBlock *block) {
    return (block->height + J2K_STRIPE_ROWS - 1u) / J2K_STRIPE_ROWS;
}

// Returns the size of a row or column that has been halved so many times.
SHARED_INLINE unsigned halved_side(unsigned size, unsigned times) {
    return (size + (1u << times) - 1) >> times;
}
