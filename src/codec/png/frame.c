#include "codec/png/frame.h"

#include <libdeflate.h>
#include <string.h>

uint8_t *png_seal_chunk(uint8_t *chunk, const char *type, size_t size) {
    store_big_endian(chunk, (uint32_t)size);
    memcpy(chunk + 4, type, 4);
    store_big_endian(chunk + PNG_CHUNK_LEAD + size, libdeflate_crc32(0, chunk + 4, 4 + size));
    return chunk + PNG_CHUNK_FRAME + size;
}
