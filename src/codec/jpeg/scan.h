// The one scan of a sequential JPEG file, as the CPU's and the GPU's decoder both see it.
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

// What a Huffman code stands for: a value of some bits, which ends `advance` coefficients further.
typedef struct {
    uint16_t code_bits : 5, value_bits : 4, advance : 7;
} JpegSymbol;

typedef struct {
    // By the next bits of the scan. No code bits: it is a long code.
    JpegSymbol short_symbols[1 << JPEG_SHORT_CODE_BITS];
    // Codes count upward through each length in turn. For each long length: the 16 bits that follow
    // its last code, and what turns one of its codes into an index of `symbols`.
    uint32_t ends[JPEG_LONG_LENGTHS];
    int32_t offsets[JPEG_LONG_LENGTHS];
    JpegSymbol symbols[UINT8_MAX + 1];
    uint32_t flat_bits; // of the code for no difference, or for the end of a block
} JpegCode;

typedef struct {
    uint16_t quantizers[JPEG_COMPONENTS][JPEG_BLOCK]; // row by row
    JpegCode codes[JPEG_COMPONENTS][2];               // DC, then AC
} JpegTables;

// An MCU is its luma blocks row by row, then in colour one block of Cb and one of Cr.
typedef struct {
    unsigned luma_across, luma_down, blocks_per_mcu;
    unsigned mcus_across, mcus_down, mcus_per_interval;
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

// The symbol whose code begins the 32 bits of `window`.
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

// A value whose first bit is clear is negative, and is stored as its complement.
SHARED_INLINE int jpeg_value_at(uint32_t window, JpegSymbol symbol) {
    uint32_t bits = window << symbol.code_bits;
    int value = (int)((uint64_t)bits << symbol.value_bits >> 32);
    return value + ((1 - (1 << symbol.value_bits)) & ~((int32_t)bits >> 31));
}

SHARED_INLINE unsigned jpeg_zigzag_index(unsigned row, unsigned column) {
    bool is_late = row + column >= JPEG_BLOCK_SIDE; // the second half mirrors the first
    row = is_late ? JPEG_BLOCK_SIDE - 1 - row : row;
    column = is_late ? JPEG_BLOCK_SIDE - 1 - column : column;
    unsigned diagonal = row + column;
    unsigned index = diagonal * (diagonal + 1) / 2 + (diagonal % 2 ? row : column);
    return is_late ? JPEG_BLOCK - 1 - index : index;
}

// The integer arithmetic that libjpeg-turbo uses by default.
enum {
    // The inverse DCT's columns keep two more bits, and its two passes together enlarge by eight.
    JPEG_WEIGHT_BITS = 13,
    JPEG_COLUMN_SHIFT = JPEG_WEIGHT_BITS - 2,
    JPEG_ROW_SHIFT = JPEG_WEIGHT_BITS + 2 + 3,
    JPEG_WORKING_BITS = 15, // with the sign; libjpeg-turbo's vector code overflows beyond them
    JPEG_MID_GREY = 128,
    // JFIF's 1.402, -0.34414, -0.71414 and 1.772, in 16 bits.
    JPEG_RED_OF_CR = 91881,
    JPEG_GREEN_OF_CB = -22554,
    JPEG_GREEN_OF_CR = -46802,
    JPEG_BLUE_OF_CB = 116130,
};

// For one of the first four samples; the others mirror them. The weights are sqrt(2) cos(k pi /
// 16), some off by one just as libjpeg's factored form makes them.
SHARED_INLINE int jpeg_weight(unsigned sample, unsigned frequency) {
    const int weights[JPEG_BLOCK_SIDE / 2][JPEG_BLOCK_SIDE] = {
        {8192, 11363, 10703, 9633, 8192, 6437, 4433, 2260},
        {8192, 9633, 4433, -2259, -8192, -11362, -10704, -6436},
        {8192, 6437, -4433, -11362, -8192, 2261, 10704, 9633},
        {8192, 2260, -10703, -6436, 8192, 9633, -4433, -11363},
    };
    return weights[sample][frequency];
}
