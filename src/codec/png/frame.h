// A PNG chunk is its payload's size, its type, the payload, and the CRC of type and payload.
#pragma once

#include "base/base.h"

enum {
    PNG_CHUNK_LEAD = 8,
    PNG_CHUNK_FRAME = PNG_CHUNK_LEAD + 4,
};

SHARED_INLINE void store_big_endian(uint8_t *target, uint32_t value) {
    for (int i = 0; i < 4; i++)
        target[i] = (uint8_t)(value >> (24 - 8 * i));
}

// Writes the size, type and CRC around the payload of `size` bytes that starts 8 bytes into
// `chunk`. Returns the chunk's end.
uint8_t *png_seal_chunk(uint8_t *chunk, const char *type, size_t size);
