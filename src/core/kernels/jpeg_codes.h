// Following the Huffman codes of a sequential JPEG scan, without working out any coefficient.
#pragma once

#include "core/base.h"

enum {
    JPEG_BLOCK = 64, // coefficients
    JPEG_MAX_CODE_BITS = 16,
    JPEG_WINDOW_BITS = 11,
    JPEG_TABLES = 4,           // two for DC, then two for AC
    JPEG_MAX_GROUP_BLOCKS = 8, // a group is an MCU
    JPEG_MAX_STRETCHES = 32,
    // A walk goes on to its group's end, and a block is at most 64 codes of 31 bits with values.
    JPEG_OVERRUN_BYTES = JPEG_MAX_GROUP_BLOCKS * JPEG_BLOCK * 4,
    // Advances that tell a proper end of block from a bad code, or a run that overshoots it.
    JPEG_END_OF_BLOCK = 2 * JPEG_BLOCK,
    JPEG_BAD_CODE = JPEG_BLOCK + 1,
    // From this coefficient on, a block could end between two codes, so they are taken singly.
    JPEG_LATE_IN_BLOCK = 48,
};

// What one or more codes and their values take up. No bits: the code is longer than a window.
typedef struct {
    uint8_t bits, advance;
} JpegStep;

typedef struct {
    JpegStep several, single;
} JpegSteps;

typedef struct {
    const uint8_t *bytes;               // unstuffed, and readable for JPEG_OVERRUN_BYTES more
    const uint8_t *counts[JPEG_TABLES]; // of codes of each length; their symbols follow
    size_t group_blocks;
    uint32_t dc_tables[JPEG_MAX_GROUP_BLOCKS], ac_tables[JPEG_MAX_GROUP_BLOCKS]; // by block
    JpegSteps steps[JPEG_TABLES][1 << JPEG_WINDOW_BITS];
} JpegCodes;

// Whole groups from bit `start` until one ends at or after bit `limit`. Positions are below 2^31.
typedef struct {
    uint32_t start, limit;
    uint32_t end, groups;
    bool is_damaged;
} JpegStretch;

typedef struct {
    // Fills in the second half of each of up to JPEG_MAX_STRETCHES stretches.
    void (*walk)(const JpegCodes *codes, JpegStretch *stretches, size_t count);
} JpegCodesKernels;

extern const JpegCodesKernels jpeg_codes_plain, jpeg_codes_avx2;

static inline JpegStep jpeg_step_of(size_t table, unsigned length, unsigned symbol) {
    unsigned zeros = symbol >> 4, value_bits = symbol & 15;
    unsigned advance = table < JPEG_TABLES / 2     ? (zeros ? JPEG_BAD_CODE : 1)
                       : value_bits || zeros == 15 ? zeros + 1
                                                   : JPEG_END_OF_BLOCK;
    return (JpegStep){(uint8_t)(length + value_bits), (uint8_t)advance};
}

// The one code that `bits` starts with, at the top. Codes count upward through each length in turn.
static inline JpegStep jpeg_search(const JpegCodes *codes, size_t table, uint32_t bits) {
    const uint8_t *counts = codes->counts[table];
    size_t first_code = 0, first_symbol = JPEG_MAX_CODE_BITS;
    for (unsigned length = 1; length <= JPEG_MAX_CODE_BITS; length++) {
        size_t count = counts[length - 1], rank = (bits >> (32 - length)) - first_code;
        if (rank < count)
            return jpeg_step_of(table, length, counts[first_symbol + rank]);
        first_symbol += count;
        first_code = (first_code + count) * 2;
    }
    return (JpegStep){1, JPEG_BAD_CODE};
}
