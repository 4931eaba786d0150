// These are the AVX2 steps of decoding JPEG. They turn codes into coefficients, those into planes
// of samples, and those into pixels.
#pragma once

#include <stdalign.h>

#include "codec/jpeg/scan.h"
#include "cpu/vectors_avx2.h"

enum {
    JPEG_DC_LOOKAHEAD_BITS = 8,
    JPEG_AC_LOOKAHEAD_BITS = 10,
    JPEG_MAX_BLOCK_BYTES = JPEG_BLOCK * 4, // a code and its value take 31 bits at most
    JPEG_PEEK_BYTES = 16,                  // how far the reader may read beyond the last code
    JPEG_BLOCK_PAIR_WIDTH = 2 * JPEG_BLOCK_SIDE,
    JPEG_ROW_MARGIN = 64, // samples that may be read beyond a plane's row
};

// This holds the coefficients of two neighbouring blocks in eight vectors, with one block in each
// 128-bit lane.
typedef struct {
    alignas(VECTOR_BYTES) int16_t values[2 * JPEG_BLOCK];
} JpegBlockPair;

// Returns the index in a block pair of the left block's coefficient. The right block's lies one
// lane further on. Each pass of the inverse DCT multiplies the frequencies in the pairs (0 2),
// (1 3), (4 6) and (5 7), so each pair is stored together.
SHARED_INLINE unsigned jpeg_index_in_block_pair(unsigned row, unsigned column) {
    unsigned vector = column / 4 * 4 + row / 4 * 2 + row % 2;
    return vector * 16 + column % 2 * 4 + column / 2 % 2 * 2 + row / 2 % 2;
}

// A lookahead is a table entry that decodes the next one or two symbols at once.
typedef struct {
    // `bits` is how many bits the symbols take together, and `last_shift` is 64 minus that.
    uint8_t bits, last_shift;
    // `advance` covers both symbols together.
    uint8_t first_advance, advance;
    int16_t first_value;
    // The last value may extend beyond the bits that index the table. It is found by adding this
    // offset to all the bits taken, read as one number.
    uint16_t last_offset;
} JpegLookahead;

typedef struct {
    JpegLookahead dc[1 << JPEG_DC_LOOKAHEAD_BITS], ac[1 << JPEG_AC_LOOKAHEAD_BITS];
    const JpegCode *codes; // DC, then AC
} JpegLookaheads;

typedef struct {
    JpegLookaheads lookaheads[JPEG_COMPONENTS];
    const JpegLookaheads *lookaheads_of[JPEG_COMPONENTS]; // Cb and Cr usually share theirs
    // Entry n is the index in a block pair of the nth coefficient in zigzag order, counted from 1.
    uint8_t positions[UINT8_MAX + 1];
    uint16_t last_dc[JPEG_COMPONENTS];
    size_t bit; // the position of the next bit to read
} JpegCodeReader;

typedef struct {
    int16_t *coefficients; // points into a block pair, whose values start as zero
    size_t component;
} JpegBlock;

void jpeg_open_codes(JpegCodeReader *reader, const JpegTables *tables, size_t components);
// Decodes `count` blocks from the unstuffed `bytes`, which must be readable as far as any `count`
// blocks could reach. Returns false at a bad code, or at a run past the end of a block.
bool jpeg_read_blocks(JpegCodeReader *reader, const uint8_t *bytes, const JpegBlock *blocks,
                      size_t count);

// Turns a row of block pairs into samples, and resets the pairs to zero. Returns false if the
// values are so large that libjpeg-turbo would overflow.
bool jpeg_transform_block_pairs(JpegBlockPair *block_pairs, size_t count,
                                const JpegBlockPair *quantizers, uint8_t *samples, size_t pitch);

// These are the rows of the planes from which one row of pixels is made.
typedef struct {
    const uint8_t *luma;
    // These are the rows of Cb and Cr. The nearer and the farther row differ only if chroma is
    // halved vertically.
    const uint8_t *nearer[2], *farther[2];
} JpegRows;

// Converts one row to RGB. `scratch` must hold `width` numbers plus twice JPEG_ROW_MARGIN.
void jpeg_mix_row(JpegRows rows, JpegLayout layout, size_t width, int16_t *scratch, uint8_t *rgb);
