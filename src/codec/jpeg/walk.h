// A walk follows a scan's codes directly in the file, without keeping the coefficients.
#pragma once

#include <endian.h>

#include "codec/cursor.h"
#include "codec/jpeg/scan.h"

typedef struct {
    Bytes rest;
    uint64_t window; // the next bit is the highest
    int bit_count;   // negative once the walk has read past the interval's end
    uint16_t last_dc[JPEG_COMPONENTS];
} JpegWalk;

// Returns the unread bytes, starting with the one that holds the next bit. They include those that
// the walk has fetched ahead.
static inline Bytes jpeg_unread_bytes(JpegWalk walk) {
    Bytes rest = walk.rest;
    for (int bits = walk.bit_count; bits > 0; bits -= 8) {
        size_t step = rest.data[-1] == 0 && rest.data[-2] == 0xff ? 2 : 1;
        rest = (Bytes){rest.data - step, rest.size + step};
    }
    return rest;
}

// Returns whether the rest of the current byte is all ones, which is how an encoder pads its last
// byte.
static inline bool jpeg_is_at_filler(JpegWalk walk) {
    return !(~walk.window >> 1 >> (63 - walk.bit_count % 8));
}

SHARED_INLINE void jpeg_refill(JpegWalk *walk) {
    // Usually the next four bytes hold no 0xff, and can be taken at once.
    uint32_t word = UINT32_MAX;
    if (walk->rest.size >= sizeof word)
        memcpy(&word, walk->rest.data, sizeof word);
    if (walk->bit_count <= 32 && !((~word - 0x01010101) & word & 0x80808080)) {
        walk->window |= (uint64_t)be32toh(word) << (32 - walk->bit_count);
        walk->bit_count += 32;
        walk->rest = (Bytes){walk->rest.data + sizeof word, walk->rest.size - sizeof word};
        return;
    }
    while (walk->bit_count >= 0 && walk->bit_count <= 56 && walk->rest.size) {
        uint8_t byte = walk->rest.data[0];
        if (byte == 0xff && !HAS_AT(walk->rest, 1, "\0"))
            return;
        walk->rest = bytes_from(walk->rest, byte == 0xff ? 2 : 1);
        walk->window |= (uint64_t)byte << (56 - walk->bit_count);
        walk->bit_count += 8;
    }
}

// Skips one block, and returns false at a bad code or a marker. Like the decoders, it accepts a
// value past the block's last coefficient, unless `is_strict` is set.
SHARED_INLINE bool jpeg_skip_block(JpegWalk *walk, const JpegCode codes[2], uint16_t *last_dc,
                                   bool is_strict) {
    for (unsigned coefficient = 0; coefficient < JPEG_BLOCK;) {
        if (walk->bit_count < 32)
            jpeg_refill(walk);
        uint32_t window = (uint32_t)(walk->window >> 32);
        JpegSymbol symbol = jpeg_symbol_at(&codes[coefficient != 0], window);
        if (coefficient == 0)
            *last_dc += (uint16_t)jpeg_value_at(window, symbol);
        walk->window <<= symbol.code_bits + symbol.value_bits;
        walk->bit_count -= symbol.code_bits + symbol.value_bits;
        if (walk->bit_count < 0 || symbol.advance == JPEG_BAD_ADVANCE)
            return false;
        coefficient += symbol.advance;
        if (is_strict && symbol.value_bits && coefficient > JPEG_BLOCK)
            return false;
    }
    return true;
}

// Skips one MCU, and returns false at a bad code or a marker.
SHARED_INLINE bool jpeg_skip_mcu(JpegWalk *walk, JpegLayout layout, const JpegTables *tables) {
    for (unsigned block = 0; block < layout.blocks_per_mcu; block++) {
        unsigned component = jpeg_component_of(layout, block);
        if (!jpeg_skip_block(walk, tables->codes[component], &walk->last_dc[component], false))
            return false;
    }
    return true;
}
