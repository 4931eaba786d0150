// These are the coding passes on the CPU, which turn a code-block's codes into its coefficients
// (ITU-T T.800, annex D).
#pragma once

#include "codec/jpeg2000/contexts.h"

enum {
    // The samples of a code-block lie column by column, with a border of unused ones.
    J2K_COLUMN_PITCH = J2K_MAX_BLOCK_SIDE + 4,
    J2K_BORDERED_SAMPLES = (J2K_MAX_BLOCK_SIDE + 2) * J2K_COLUMN_PITCH,
};

typedef struct {
    uint32_t states[2 * ESTIMATE_COUNT];
    uint8_t significance_contexts[4][256], sign_contexts[256];
    uint16_t neighbours[J2K_BORDERED_SAMPLES];
    int32_t magnitudes[J2K_BORDERED_SAMPLES]; // Each is twice the middle of its open range.
} BlockDecoder;

void block_decoder_open(BlockDecoder *decoder);
// Writes the coefficients that are not zero, in rows that lie `pitch` floats apart.
void block_decoder_run(BlockDecoder *decoder, const CodeBlock *block, const uint8_t *codes,
                       float *target, size_t pitch);
