#include "codec/jpeg/scan_end.h"

#include <endian.h>

#include "codec/jpeg/intervals.h"
#include "codec/jpeg/tables.h"

typedef struct {
    Bytes rest;
    uint64_t window; // the next bit is the highest
    int bit_count;   // negative once more were taken than the interval has
} BitReader;

SHARED_INLINE void refill(BitReader *reader) {
    // Mostly the next four bytes hold no 0xff.
    uint32_t word = UINT32_MAX;
    if (reader->rest.size >= sizeof word)
        memcpy(&word, reader->rest.data, sizeof word);
    if (reader->bit_count <= 32 && !((~word - 0x01010101) & word & 0x80808080)) {
        reader->window |= (uint64_t)be32toh(word) << (32 - reader->bit_count);
        reader->bit_count += 32;
        reader->rest = (Bytes){reader->rest.data + sizeof word, reader->rest.size - sizeof word};
        return;
    }
    while (reader->bit_count >= 0 && reader->bit_count <= 56 && reader->rest.size) {
        uint8_t byte = reader->rest.data[0];
        if (byte == 0xff && !HAS_AT(reader->rest, 1, "\0"))
            return;
        reader->rest = bytes_from(reader->rest, byte == 0xff ? 2 : 1);
        reader->window |= (uint64_t)byte << (56 - reader->bit_count);
        reader->bit_count += 8;
    }
}

SHARED_INLINE bool skip_block(BitReader *reader, const JpegCode codes[2]) {
    for (unsigned coefficient = 0; coefficient < JPEG_BLOCK;) {
        if (reader->bit_count < 32)
            refill(reader);
        JpegSymbol symbol =
            jpeg_symbol_at(&codes[coefficient != 0], (uint32_t)(reader->window >> 32));
        reader->window <<= symbol.code_bits + symbol.value_bits;
        reader->bit_count -= symbol.code_bits + symbol.value_bits;
        if (reader->bit_count < 0 || symbol.advance == JPEG_BAD_ADVANCE)
            return false;
        coefficient += symbol.advance;
    }
    return true;
}

// The last interval. libjpeg counts what is left over in the others.
static Bytes last_interval(Bytes coded, size_t interval_count) {
    Segment restart;
    for (size_t i = 1; i < interval_count; i++)
        take_segment(&coded, &restart);
    return coded;
}

ScanEnd jpeg_scan_end(Bytes file, const JpegFile *jpeg) {
    JpegTables tables;
    Bytes coded = jpeg_is_usual(jpeg) ? jpeg_read_tables(file, jpeg, &tables) : (Bytes){0};
    if (!coded.size)
        return SCAN_END_UNKNOWN;
    JpegLayout layout = jpeg_layout_of(jpeg);
    size_t intervals = jpeg_interval_count(layout);
    BitReader reader = {.rest = last_interval(coded, intervals)};
    for (size_t mcu = (intervals - 1) * layout.mcus_per_interval; mcu < jpeg_mcu_count(layout);
         mcu++)
        for (unsigned block = 0; block < layout.blocks_per_mcu; block++)
            if (!skip_block(&reader, tables.codes[jpeg_component_of(layout, block)]))
                return SCAN_END_UNKNOWN;
    refill(&reader);
    if (reader.bit_count < 8)
        return SCAN_END_EXACT;
    // A writer fills its last byte with ones.
    int filler_bits = reader.bit_count % 8;
    return ~reader.window >> 1 >> (63 - filler_bits) ? SCAN_END_ASTRAY : SCAN_END_STRAY_BYTES;
}
