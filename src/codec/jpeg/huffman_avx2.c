// This file decodes a JPEG scan's Huffman codes to coefficients, usually two with each table
// lookup.
#include <endian.h>
#include <string.h>

#include "codec/jpeg/steps_avx2.h"

enum {
    MIN_FILLED_BITS = 56,
    LOOKAHEADS_PER_FILL = 3,
    // A DC code follows a block's last coefficient, so the first symbol of a lookahead must not
    // reach that coefficient.
    MAX_FIRST_ADVANCE = 4,
    LOOKAHEADS_END = JPEG_BLOCK - MAX_FIRST_ADVANCE,
    // These advances are large enough to end the loop of lookaheads, and their size tells why it
    // ended.
    ENDS_BLOCK = 2 * JPEG_BLOCK,
    NO_LOOKAHEAD = 3 * JPEG_BLOCK,
};

static unsigned bits_of(JpegSymbol symbol) {
    return (unsigned)symbol.code_bits + symbol.value_bits;
}

// Returns whether a lookahead may end with this symbol. Its code and the sign of its value must lie
// within the known bits.
static bool can_end_lookahead(JpegSymbol symbol, unsigned bits_before, unsigned known_bits) {
    return symbol.code_bits &&
           bits_before + symbol.code_bits + (symbol.value_bits > 0) <= known_bits &&
           bits_before + bits_of(symbol) <= MIN_FILLED_BITS / LOOKAHEADS_PER_FILL;
}

static JpegSymbol short_step_at(const JpegCode *code, uint32_t window) {
    return code->short_symbols[window >> (32 - JPEG_SHORT_CODE_BITS)];
}

// Builds the lookahead for the bits `known`. If they hold only one symbol, the unused first step
// writes a zero to the next coefficient.
static JpegLookahead lookahead_for(const JpegCode *first_code, const JpegCode *ac_code,
                                   uint32_t known, unsigned known_bits) {
    uint32_t window = known << (32 - known_bits);
    JpegLookahead lookahead = {.first_advance = 1, .advance = NO_LOOKAHEAD};
    JpegSymbol last = short_step_at(first_code, window);
    if (!can_end_lookahead(last, 0, known_bits))
        return lookahead;
    unsigned bits = 0, advance = 0;
    JpegSymbol next = short_step_at(ac_code, window << bits_of(last));
    if (last.advance <= MAX_FIRST_ADVANCE && can_end_lookahead(next, bits_of(last), known_bits)) {
        lookahead.first_value = (int16_t)jpeg_value_at(window, last);
        advance = lookahead.first_advance = last.advance;
        bits = bits_of(last);
        last = next;
    }
    uint32_t last_value = (uint32_t)jpeg_value_at(window << bits, last);
    lookahead.bits = (uint8_t)(bits + bits_of(last));
    lookahead.last_shift = (uint8_t)(64 - lookahead.bits);
    lookahead.advance = (uint8_t)(last.advance == JPEG_BLOCK ? ENDS_BLOCK : advance + last.advance);
    lookahead.last_offset = (uint16_t)(last_value - (window >> (32 - lookahead.bits)));
    return lookahead;
}

static const JpegLookaheads *find_lookaheads(JpegLookaheads *lookaheads, const JpegCode *codes) {
    lookaheads->codes = codes;
    for (uint32_t known = 0; known < COUNT_OF(lookaheads->dc); known++)
        lookaheads->dc[known] = lookahead_for(&codes[0], &codes[1], known, JPEG_DC_LOOKAHEAD_BITS);
    for (uint32_t known = 0; known < COUNT_OF(lookaheads->ac); known++)
        lookaheads->ac[known] = lookahead_for(&codes[1], &codes[1], known, JPEG_AC_LOOKAHEAD_BITS);
    return lookaheads;
}

void jpeg_open_codes(JpegCodeReader *reader, const JpegTables *tables, size_t components) {
    for (size_t i = 0; i < components; i++)
        reader->lookaheads_of[i] =
            i && memcmp(tables->codes[i], tables->codes[i - 1], sizeof *tables->codes) == 0
                ? reader->lookaheads_of[i - 1]
                : find_lookaheads(&reader->lookaheads[i], tables->codes[i]);
    // Writes beyond a block's end go to its last coefficient, which no lookahead has set by then.
    memset(reader->positions,
           (int)jpeg_index_in_block_pair(JPEG_BLOCK_SIDE - 1, JPEG_BLOCK_SIDE - 1),
           sizeof reader->positions);
    for (unsigned row = 0; row < JPEG_BLOCK_SIDE; row++)
        for (unsigned column = 0; column < JPEG_BLOCK_SIDE; column++)
            reader->positions[jpeg_zigzag_index(row, column) + 1] =
                (uint8_t)jpeg_index_in_block_pair(row, column);
}

typedef struct {
    // The top `count` bits of `window` are the unread bits before the byte at `next`.
    uint64_t window, count;
    const uint8_t *next;
} Bits;

SHARED_INLINE void fill(Bits *bits) {
    uint64_t word;
    memcpy(&word, bits->next, sizeof word);
    bits->window |= be64toh(word) >> bits->count;
    bits->next += (bits->count ^ 63) / 8;
    bits->count |= MIN_FILLED_BITS;
}

SHARED_INLINE void drop(Bits *bits, uint64_t count) {
    bits->window <<= count;
    bits->count -= count;
}

typedef struct {
    int16_t *coefficients;
    // `position` points at the entry of `positions` for the latest coefficient.
    const uint8_t *positions, *position;
} Filling;

// Applies one lookahead. Returns false once the block has reached a point where lookaheads no
// longer apply.
SHARED_INLINE bool take_lookahead(Bits *bits, const JpegLookahead *lookaheads, unsigned known_bits,
                                  Filling *block) {
    const JpegLookahead *lookahead = &lookaheads[bits->window >> (64 - known_bits)];
    uint64_t taken = bits->window >> lookahead->last_shift % 64;
    drop(bits, lookahead->bits);
    block->coefficients[block->position[lookahead->first_advance]] = lookahead->first_value;
    block->position += lookahead->advance;
    block->coefficients[*block->position] = (int16_t)(taken + lookahead->last_offset);
    return block->position < block->positions + LOOKAHEADS_END;
}

SHARED_INLINE bool take_some_lookaheads(Bits *bits, const JpegLookaheads *lookaheads, int count,
                                        Filling *block) {
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        if (!take_lookahead(bits, lookaheads->ac, JPEG_AC_LOOKAHEAD_BITS, block))
            return false;
    return true;
}

SHARED_INLINE void take_ac_lookaheads(Bits *bits, const JpegLookaheads *lookaheads,
                                      Filling *block) {
    do
        fill(bits);
    while (take_some_lookaheads(bits, lookaheads, LOOKAHEADS_PER_FILL, block));
}

SHARED_INLINE bool has_ended(const Filling *block) {
    return (size_t)(block->position - block->positions) - ENDS_BLOCK < JPEG_BLOCK;
}

// Decodes the rest of a block, one symbol at a time wherever no lookahead applies. Returns false at
// a bad code.
SHARED_INLINE bool finish_block(Bits *bits, const JpegLookaheads *lookaheads, Filling *block) {
    for (;;) {
        if (block->position >= block->positions + NO_LOOKAHEAD) {
            block->coefficients[*block->position] = 0;
            block->position -= NO_LOOKAHEAD;
        }
        if (block->position >= block->positions + JPEG_BLOCK)
            return block->position == block->positions + JPEG_BLOCK;
        fill(bits);
        uint32_t window = (uint32_t)(bits->window >> 32);
        JpegSymbol symbol =
            jpeg_symbol_at(&lookaheads->codes[block->position > block->positions], window);
        drop(bits, bits_of(symbol));
        if (symbol.advance >= JPEG_BLOCK)
            return symbol.advance != JPEG_BAD_ADVANCE;
        block->position += symbol.advance;
        block->coefficients[*block->position] = (int16_t)jpeg_value_at(window, symbol);
        if (block->position < block->positions + LOOKAHEADS_END)
            take_ac_lookaheads(bits, lookaheads, block);
        if (has_ended(block))
            return true;
    }
}

SHARED_INLINE bool read_block(Bits *bits, const JpegLookaheads *lookaheads, Filling block) {
    fill(bits);
    if (take_lookahead(bits, lookaheads->dc, JPEG_DC_LOOKAHEAD_BITS, &block) &&
        take_some_lookaheads(bits, lookaheads, LOOKAHEADS_PER_FILL - 1, &block))
        take_ac_lookaheads(bits, lookaheads, &block);
    return __builtin_expect(has_ended(&block), 1) || finish_block(bits, lookaheads, &block);
}

bool jpeg_read_blocks(JpegCodeReader *reader, const uint8_t *bytes, const JpegBlock *blocks,
                      size_t count) {
    Bits bits = {.next = bytes + reader->bit / 8};
    fill(&bits);
    drop(&bits, reader->bit % 8);
    for (const JpegBlock *block = blocks; block < blocks + count; block++) {
        if (!read_block(&bits, reader->lookaheads_of[block->component],
                        (Filling){.coefficients = block->coefficients,
                                  .positions = reader->positions,
                                  .position = reader->positions}))
            return false;
        reader->last_dc[block->component] += (uint16_t)block->coefficients[0];
        block->coefficients[0] = (int16_t)reader->last_dc[block->component];
    }
    reader->bit = 8 * (size_t)(bits.next - bytes) - bits.count;
    return true;
}
