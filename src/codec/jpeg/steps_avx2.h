// The vector steps of decoding JPEG: codes to coefficients, to planes of samples, to pixels.
#pragma once

#include <stdalign.h>

#include "codec/jpeg/scan.h"
#include "cpu/vectors_avx2.h"

enum {
    JPEG_DC_LOOKAHEAD_BITS = 8,
    JPEG_AC_LOOKAHEAD_BITS = 10,
    JPEG_MAX_BLOCK_BYTES = JPEG_BLOCK * 4, // a code and its value take 31 bits at most
    JPEG_PEEK_BYTES = 16,                  // read beyond the last code
    JPEG_BLOCK_PAIR_WIDTH = 2 * JPEG_BLOCK_SIDE,
    JPEG_ROW_MARGIN = 64, // samples that may be read beyond a plane's row
};

// The coefficients of two blocks side by side, one in each lane of eight vectors.
typedef struct {
    alignas(VECTOR_BYTES) int16_t values[2 * JPEG_BLOCK];
} JpegBlockPair;

// Where in a block pair the left block's coefficient lies; the right one's is a lane further. Each
// pass of the inverse DCT multiplies the frequencies in pairs, (0 2) (1 3) (4 6) (5 7), so those
// lie together.
SHARED_INLINE unsigned jpeg_place_in_block_pair(unsigned row, unsigned column) {
    unsigned vector = column / 4 * 4 + row / 4 * 2 + row % 2;
    return vector * 16 + column % 2 * 4 + column / 2 % 2 * 2 + row / 2 % 2;
}

// The one or two symbols that begin with some bits.
typedef struct {
    uint8_t bits, last_shift;       // taken by both; 64 less that
    uint8_t first_advance, advance; // the latter of both together
    int16_t first_value;
    // The last value may go on beyond the known bits. It is this plus all bits taken, as a number.
    uint16_t last_offset;
} JpegLookahead;

typedef struct {
    JpegLookahead dc[1 << JPEG_DC_LOOKAHEAD_BITS], ac[1 << JPEG_AC_LOOKAHEAD_BITS];
    const JpegCode *codes; // DC, then AC
} JpegLookaheads;

typedef struct {
    JpegLookaheads lookaheads[JPEG_COMPONENTS];
    const JpegLookaheads *lookaheads_of[JPEG_COMPONENTS]; // Cb and Cr usually share theirs
    uint8_t places[UINT8_MAX + 1]; // in a block pair, of the last of so many coefficients
    uint16_t last_dc[JPEG_COMPONENTS];
    size_t bit; // the next one
} JpegCodeReader;

typedef struct {
    int16_t *coefficients; // zero, in a block pair
    size_t component;
} JpegBlock;

void jpeg_open_codes(JpegCodeReader *reader, const JpegTables *tables, size_t components);
// `bytes` are unstuffed, and may be read as far as any `count` blocks could reach. False at a bad
// code, or a run past a block's end.
bool jpeg_read_blocks(JpegCodeReader *reader, const uint8_t *bytes, const JpegBlock *blocks,
                      size_t count);

// Turns a row of block pairs into samples, and leaves them zero. False if values are so large that
// libjpeg-turbo would overflow.
bool jpeg_transform_block_pairs(JpegBlockPair *block_pairs, size_t count,
                                const JpegBlockPair *quantizers, uint8_t *samples, size_t pitch);

// The rows of the planes that one row of pixels comes from.
typedef struct {
    const uint8_t *luma;
    const uint8_t *nearer[2], *farther[2]; // Cb and Cr; the same unless their height is halved
} JpegRows;

// `scratch` holds as many numbers as the width and two margins.
void jpeg_mix_row(JpegRows rows, JpegLayout layout, size_t width, int16_t *scratch, uint8_t *rgb);
