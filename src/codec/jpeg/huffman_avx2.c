// A JPEG scan's Huffman codes to coefficients, mostly two at a look.
#include <endian.h>
#include <string.h>

#include "codec/jpeg/steps_avx2.h"

enum {
    LEAST_FILLED_BITS = 56,
    SHORTCUTS_PER_FILL = 3,
    // After a block's last coefficient comes a DC code, so the first step must stay short of that.
    MOST_FIRST_ADVANCE = 4,
    SHORTCUTS_END = JPEG_BLOCK - MOST_FIRST_ADVANCE,
    // Advances that leave the loop of shortcuts, and tell why.
    ENDS_BLOCK = 2 * JPEG_BLOCK,
    NO_SHORTCUT = 3 * JPEG_BLOCK,
};

static unsigned bits_of(JpegStep step) {
    return (unsigned)step.code_bits + step.value_bits;
}

// A shortcut may end with a step once its code and its value's sign are known.
static bool can_end_shortcut(JpegStep step, unsigned bits_before, unsigned known_bits) {
    return step.code_bits && bits_before + step.code_bits + (step.value_bits > 0) <= known_bits &&
           bits_before + bits_of(step) <= LEAST_FILLED_BITS / SHORTCUTS_PER_FILL;
}

static JpegStep short_step_at(const JpegCode *code, uint32_t window) {
    return code->short_steps[window >> (32 - JPEG_SHORT_CODE_BITS)];
}

// Where there is one step, the first writes a zero to the next coefficient.
static JpegShortcut shortcut_for(const JpegCode *first_code, const JpegCode *ac_code,
                                 uint32_t known, unsigned known_bits) {
    uint32_t window = known << (32 - known_bits);
    JpegShortcut shortcut = {.first_advance = 1, .advance = NO_SHORTCUT};
    JpegStep last = short_step_at(first_code, window);
    if (!can_end_shortcut(last, 0, known_bits))
        return shortcut;
    unsigned bits = 0, advance = 0;
    JpegStep next = short_step_at(ac_code, window << bits_of(last));
    if (last.advance <= MOST_FIRST_ADVANCE && can_end_shortcut(next, bits_of(last), known_bits)) {
        shortcut.first_value = (int16_t)jpeg_value_at(window, last);
        advance = shortcut.first_advance = last.advance;
        bits = bits_of(last);
        last = next;
    }
    uint32_t last_value = (uint32_t)jpeg_value_at(window << bits, last);
    shortcut.bits = (uint8_t)(bits + bits_of(last));
    shortcut.last_shift = (uint8_t)(64 - shortcut.bits);
    shortcut.advance = (uint8_t)(last.advance == JPEG_BLOCK ? ENDS_BLOCK : advance + last.advance);
    shortcut.last_offset = (uint16_t)(last_value - (window >> (32 - shortcut.bits)));
    return shortcut;
}

static const JpegShortcuts *find_shortcuts(JpegShortcuts *shortcuts, const JpegCode *codes) {
    shortcuts->codes = codes;
    for (uint32_t known = 0; known < COUNT_OF(shortcuts->dc); known++)
        shortcuts->dc[known] = shortcut_for(&codes[0], &codes[1], known, JPEG_DC_SHORTCUT_BITS);
    for (uint32_t known = 0; known < COUNT_OF(shortcuts->ac); known++)
        shortcuts->ac[known] = shortcut_for(&codes[1], &codes[1], known, JPEG_AC_SHORTCUT_BITS);
    return shortcuts;
}

void jpeg_open_codes(JpegCodeReader *reader, const JpegTables *tables, size_t components) {
    for (size_t i = 0; i < components; i++)
        reader->shortcuts_of[i] =
            i && memcmp(tables->codes[i], tables->codes[i - 1], sizeof *tables->codes) == 0
                ? reader->shortcuts_of[i - 1]
                : find_shortcuts(&reader->shortcuts[i], tables->codes[i]);
    // What lands beyond a block goes to its last coefficient, which no shortcut has set by then.
    memset(reader->places, (int)jpeg_place_in_duo(JPEG_BLOCK_SIDE - 1, JPEG_BLOCK_SIDE - 1),
           sizeof reader->places);
    for (unsigned row = 0; row < JPEG_BLOCK_SIDE; row++)
        for (unsigned column = 0; column < JPEG_BLOCK_SIDE; column++)
            reader->places[jpeg_zigzag_index(row, column) + 1] =
                (uint8_t)jpeg_place_in_duo(row, column);
}

typedef struct {
    uint64_t window, count; // its top `count` bits come before the byte at `next`
    const uint8_t *next;
} Bits;

SHARED_INLINE void fill(Bits *bits) {
    uint64_t word;
    memcpy(&word, bits->next, sizeof word);
    bits->window |= be64toh(word) >> bits->count;
    bits->next += (bits->count ^ 63) / 8;
    bits->count |= LEAST_FILLED_BITS;
}

SHARED_INLINE void drop(Bits *bits, uint64_t count) {
    bits->window <<= count;
    bits->count -= count;
}

typedef struct {
    int16_t *coefficients;
    const uint8_t *places, *place; // the latter is that of the last coefficient so far
} Filling;

// False once the block has left the range of shortcuts.
SHARED_INLINE bool take_shortcut(Bits *bits, const JpegShortcut *shortcuts, unsigned known_bits,
                                 Filling *block) {
    const JpegShortcut *shortcut = &shortcuts[bits->window >> (64 - known_bits)];
    uint64_t taken = bits->window >> shortcut->last_shift % 64;
    drop(bits, shortcut->bits);
    block->coefficients[block->place[shortcut->first_advance]] = shortcut->first_value;
    block->place += shortcut->advance;
    block->coefficients[*block->place] = (int16_t)(taken + shortcut->last_offset);
    return block->place < block->places + SHORTCUTS_END;
}

SHARED_INLINE bool take_some_shortcuts(Bits *bits, const JpegShortcuts *shortcuts, int count,
                                       Filling *block) {
#pragma GCC unroll 4
    for (int i = 0; i < count; i++)
        if (!take_shortcut(bits, shortcuts->ac, JPEG_AC_SHORTCUT_BITS, block))
            return false;
    return true;
}

SHARED_INLINE void take_ac_shortcuts(Bits *bits, const JpegShortcuts *shortcuts, Filling *block) {
    do
        fill(bits);
    while (take_some_shortcuts(bits, shortcuts, SHORTCUTS_PER_FILL, block));
}

SHARED_INLINE bool has_ended(const Filling *block) {
    return (size_t)(block->place - block->places) - ENDS_BLOCK < JPEG_BLOCK;
}

// Goes on by single steps wherever there is no shortcut.
SHARED_INLINE bool finish_block(Bits *bits, const JpegShortcuts *shortcuts, Filling *block) {
    for (;;) {
        if (block->place >= block->places + NO_SHORTCUT) {
            block->coefficients[*block->place] = 0;
            block->place -= NO_SHORTCUT;
        }
        if (block->place >= block->places + JPEG_BLOCK)
            return block->place == block->places + JPEG_BLOCK;
        fill(bits);
        uint32_t window = (uint32_t)(bits->window >> 32);
        JpegStep step = jpeg_step_at(&shortcuts->codes[block->place > block->places], window);
        drop(bits, bits_of(step));
        if (step.advance >= JPEG_BLOCK)
            return step.advance != JPEG_BAD_ADVANCE;
        block->place += step.advance;
        block->coefficients[*block->place] = (int16_t)jpeg_value_at(window, step);
        if (block->place < block->places + SHORTCUTS_END)
            take_ac_shortcuts(bits, shortcuts, block);
        if (has_ended(block))
            return true;
    }
}

SHARED_INLINE bool read_block(Bits *bits, const JpegShortcuts *shortcuts, Filling block) {
    fill(bits);
    if (take_shortcut(bits, shortcuts->dc, JPEG_DC_SHORTCUT_BITS, &block) &&
        take_some_shortcuts(bits, shortcuts, SHORTCUTS_PER_FILL - 1, &block))
        take_ac_shortcuts(bits, shortcuts, &block);
    return __builtin_expect(has_ended(&block), 1) || finish_block(bits, shortcuts, &block);
}

bool jpeg_read_blocks(JpegCodeReader *reader, const uint8_t *bytes, const JpegBlock *blocks,
                      size_t count) {
    Bits bits = {.next = bytes + reader->bit / 8};
    fill(&bits);
    drop(&bits, reader->bit % 8);
    for (const JpegBlock *block = blocks; block < blocks + count; block++) {
        if (!read_block(&bits, reader->shortcuts_of[block->component],
                        (Filling){block->coefficients, reader->places, reader->places}))
            return false;
        reader->last_dc[block->component] += (uint16_t)block->coefficients[0];
        block->coefficients[0] = (int16_t)reader->last_dc[block->component];
    }
    reader->bit = 8 * (size_t)(bits.next - bytes) - bits.count;
    return true;
}
