// The CPU's and the GPU's decoders share this description of a sequential JPEG file's single scan.
#pragma once

#include "base/base.h"

enum {
    JPEG_BLOCK_SIDE = 8,
    JPEG_BLOCK = JPEG_BLOCK_SIDE * JPEG_BLOCK_SIDE, // coefficients
    JPEG_COMPONENTS = 3,
    JPEG_MAX_CODE_BITS = 16,
    JPEG_SHORT_CODE_BITS = 10,
    JPEG_LONG_LENGTHS = JPEG_MAX_CODE_BITS - JPEG_SHORT_CODE_BITS,
    JPEG_BAD_ADVANCE = 127,
};

// A symbol is what a Huffman code stands for. A value of `value_bits` bits follows the code, and
// the position in the block moves on by `advance` coefficients.
typedef struct {
    uint16_t code_bits : 5, value_bits : 4, advance : 7;
} JpegSymbol;

typedef struct {
    // This table is indexed by the next bits of the scan. An entry whose `code_bits` is 0 means a
    // long code.
    JpegSymbol short_symbols[1 << JPEG_SHORT_CODE_BITS];
    // Codes count upward through each length in turn. For each long length, `ends` holds the value
    // after its last code, left-aligned in 16 bits. Adding its entry of `offsets` to a code gives
    // an index into `symbols`.
    uint32_t ends[JPEG_LONG_LENGTHS];
    int32_t offsets[JPEG_LONG_LENGTHS];
    JpegSymbol symbols[UINT8_MAX + 1];
    // This is the length of the code for a DC difference of 0, or for the end of a block.
    uint32_t flat_bits;
} JpegCode;

typedef uint16_t JpegQuantizers[JPEG_COMPONENTS][JPEG_BLOCK]; // row by row

typedef struct {
    JpegQuantizers quantizers;
    JpegCode codes[JPEG_COMPONENTS][2]; // DC, then AC
} JpegTables;

// An MCU is its luma blocks row by row, then in colour one block of Cb and one of Cr.
typedef struct {
    unsigned luma_across, luma_down, blocks_per_mcu;
    unsigned mcus_across, mcus_down, mcus_per_interval;
    bool is_rgb; // Red, green and blue take the places of luma, Cb and Cr, and none is subsampled.
} JpegLayout;

SHARED_INLINE unsigned jpeg_component_of(JpegLayout layout, unsigned block_in_mcu) {
    unsigned luma_blocks = layout.luma_across * layout.luma_down;
    return block_in_mcu < luma_blocks ? 0 : block_in_mcu + 1 - luma_blocks;
}

SHARED_INLINE unsigned jpeg_mcu_count(JpegLayout layout) {
    return layout.mcus_across * layout.mcus_down;
}

SHARED_INLINE unsigned jpeg_block_count(JpegLayout layout) {
    return jpeg_mcu_count(layout) * layout.blocks_per_mcu;
}

// Returns the symbol whose code is at the top of `window`.
SHARED_INLINE JpegSymbol jpeg_symbol_at(const JpegCode *code, uint32_t window) {
    JpegSymbol symbol = code->short_symbols[window >> (32 - JPEG_SHORT_CODE_BITS)];
    if (symbol.code_bits)
        return symbol;
    unsigned rank = 0;
    for (unsigned i = 0; i < JPEG_LONG_LENGTHS; i++)
        rank += window >> (32 - JPEG_MAX_CODE_BITS) >= code->ends[i];
    JpegSymbol bad = {1, 0, JPEG_BAD_ADVANCE};
    if (rank == JPEG_LONG_LENGTHS)
        return bad;
    return code->symbols[(int)(window >> (31 - JPEG_SHORT_CODE_BITS - rank)) + code->offsets[rank]];
}

// Returns the value that follows the symbol's code. A value whose first bit is clear is negative,
// and is stored as its complement.
SHARED_INLINE int jpeg_value_at(uint32_t window, JpegSymbol symbol) {
    uint32_t bits = window << symbol.code_bits;
    int value = (int)((uint64_t)bits << symbol.value_bits >> 32);
    return value + ((1 - (1 << symbol.value_bits)) & ~((int32_t)bits >> 31));
}

SHARED_INLINE unsigned jpeg_zigzag_index(unsigned row, unsigned column) {
    // The second half of the zigzag order mirrors the first.
    bool is_late = row + column >= JPEG_BLOCK_SIDE;
    row = is_late ? JPEG_BLOCK_SIDE - 1 - row : row;
    column = is_late ? JPEG_BLOCK_SIDE - 1 - column : column;
    unsigned diagonal = row + column;
    unsigned index = diagonal * (diagonal + 1) / 2 + (diagonal % 2 ? row : column);
    return is_late ? JPEG_BLOCK - 1 - index : index;
}

// These constants define the integer arithmetic that libjpeg-turbo uses by default.
enum {
    // The inverse DCT's column pass keeps two extra bits, and its two passes together scale the
    // result by eight.
    JPEG_WEIGHT_BITS = 13,
    JPEG_COLUMN_SHIFT = JPEG_WEIGHT_BITS - 2,
    JPEG_ROW_SHIFT = JPEG_WEIGHT_BITS + 2 + 3,
    // This includes the sign. libjpeg-turbo's vector code overflows on larger values.
    JPEG_WORKING_BITS = 15,
    JPEG_MID_GREY = 128,
    // These are JFIF's weights 1.402, -0.34414, -0.71414 and 1.772, scaled by 2^16.
    JPEG_RED_OF_CR = 91881,
    JPEG_GREEN_OF_CB = -22554,
    JPEG_GREEN_OF_CR = -46802,
    JPEG_BLUE_OF_CB = 116130,
};

// Returns a DCT weight for one of the first four samples, which the other four mirror. The weights
// are sqrt(2) cos(k pi / 16), scaled by 2^13. Some are off by one, exactly as in libjpeg's factored
// form.
SHARED_INLINE int jpeg_weight(unsigned sample, unsigned frequency) {
    const int weights[JPEG_BLOCK_SIDE / 2][JPEG_BLOCK_SIDE] = {
        {8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
        {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
        {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
        {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363},
    };
    return weights[sample][frequency];
}
