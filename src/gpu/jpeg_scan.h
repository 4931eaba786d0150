// The one scan of a sequential JPEG file, laid out for the GPU's decoder.
#pragma once

#include "exec/executor.h"

enum {
    JPEG_BLOCK_SIDE = 8,
    JPEG_BLOCK = JPEG_BLOCK_SIDE * JPEG_BLOCK_SIDE, // coefficients
    JPEG_BLOCK_COUNT_BITS = 24,
    JPEG_COMPONENTS = 3,
    JPEG_MAX_CODE_BITS = 16,
    JPEG_SHORT_CODE_BITS = 10,
    JPEG_LONG_LENGTHS = JPEG_MAX_CODE_BITS - JPEG_SHORT_CODE_BITS,
    JPEG_PIECE_BYTES = 128,
    JPEG_BAD_ADVANCE = 127,
};

// What a Huffman code stands for: a value of some bits, which ends `advance` coefficients further.
typedef struct {
    uint16_t code_bits : 5, value_bits : 4, advance : 7;
} JpegStep;

typedef struct {
    // By the next bits of the scan. No code bits: it is a long code.
    JpegStep short_steps[1 << JPEG_SHORT_CODE_BITS];
    // Codes count upward through each length in turn. For each long length: the 16 bits that follow
    // its last code, and what turns one of its codes into an index of `steps`.
    uint32_t ends[JPEG_LONG_LENGTHS];
    int32_t offsets[JPEG_LONG_LENGTHS];
    JpegStep steps[UINT8_MAX + 1];
    uint32_t flat_bits; // of the code for no difference, or for the end of a block
} JpegCode;

typedef struct {
    uint16_t quantizers[JPEG_COMPONENTS][JPEG_BLOCK]; // row by row
    JpegCode codes[JPEG_COMPONENTS][2];               // DC, then AC
} JpegTables;

// The coded bytes are unstuffed and cut into pieces. Each restart interval begins a new piece.
typedef struct {
    uint32_t interval;
    uint32_t bits_left; // from the piece's start to its interval's end
    // In a flat area: how far back the earliest piece lies that is likely to start as this one
    // does.
    uint32_t twin_distance;
} JpegPiece;

// A group is an MCU: its luma blocks row by row, then in colour one block of Cb and one of Cr.
typedef struct {
    unsigned luma_across, luma_down, group_blocks;
    unsigned groups_across, groups_down, groups_per_interval;
} JpegLayout;

// The three parts lie in a row, so that one copy uploads them.
typedef struct {
    JpegLayout layout;
    JpegTables *tables;
    JpegPiece *pieces;
    uint8_t *bytes; // they go on for one word after the last piece
    size_t piece_count, piece_capacity;
    unsigned flat_period; // the pieces after which a flat area repeats
} JpegScan;

static inline JpegScan jpeg_reserve_scan(Executor *exec, JpegLayout layout, size_t capacity) {
    JpegTables *tables = (JpegTables *)exec_alloc(
        exec, sizeof *tables + capacity * (sizeof(JpegPiece) + JPEG_PIECE_BYTES));
    JpegPiece *pieces = (JpegPiece *)(tables + 1);
    JpegScan scan = {layout, tables, pieces, (uint8_t *)(pieces + capacity), 0, capacity, 1};
    return scan;
}

SHARED_INLINE unsigned jpeg_component_of(JpegLayout layout, unsigned block_in_group) {
    unsigned luma_blocks = layout.luma_across * layout.luma_down;
    return block_in_group < luma_blocks ? 0 : block_in_group + 1 - luma_blocks;
}

SHARED_INLINE unsigned jpeg_group_count(JpegLayout layout) {
    return layout.groups_across * layout.groups_down;
}

SHARED_INLINE unsigned jpeg_block_count(JpegLayout layout) {
    return jpeg_group_count(layout) * layout.group_blocks;
}

// Fills `image`, a fresh one of the arena, with the very pixels of libjpeg-turbo, and waits.
// `staged` is in host memory. Fails as FAILURE_DECLINED at any sign of damage, and where it cannot
// be sure of those pixels.
void gpu_jpeg_decode(Executor *exec, const JpegScan *staged, const Image *image);
