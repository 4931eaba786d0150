// These functions read the bits of a packet's header, and its tag trees (ITU-T T.800, B.10).
#pragma once

#include "codec/jpeg2000/code_block.h"

// It starts with only `rest` set.
typedef struct {
    Bytes rest;
    unsigned byte, bits_left;
    bool has_run_out; // Bits past the end have been read, as zeros.
} PacketBits;

// The byte after 0xff has only seven bits.
static inline void take_header_byte(PacketBits *bits) {
    bits->bits_left = bits->byte == 0xff ? 7 : 8;
    bits->has_run_out |= !bits->rest.size;
    bits->byte = 0;
    if (bits->rest.size) {
        bits->byte = *bits->rest.data++;
        bits->rest.size--;
    }
}

static inline unsigned take_bit(PacketBits *bits) {
    if (!bits->bits_left)
        take_header_byte(bits);
    return bits->byte >> --bits->bits_left & 1;
}

static inline uint32_t take_bits(PacketBits *bits, unsigned count) {
    uint32_t value = 0;
    while (count--)
        value = value << 1 | take_bit(bits);
    return value;
}

// Returns what follows the header, which cannot end in 0xff.
static inline Bytes end_of_header(PacketBits *bits) {
    if (bits->byte == 0xff)
        take_header_byte(bits);
    return bits->rest;
}

static inline unsigned take_pass_count(PacketBits *bits) {
    static const unsigned field_bits[] = {1, 1, 2, 5, 7};
    unsigned count = 1;
    for (size_t i = 0; i < COUNT_OF(field_bits); i++) {
        unsigned field = take_bits(bits, field_bits[i]);
        count += field;
        if (field != (1u << field_bits[i]) - 1)
            break;
    }
    return count;
}

// A tag tree holds a number for each cell of a grid. Each node above them holds the least of the
// four below it. The nodes lie level by level from the root down, and start zeroed.
typedef struct {
    uint16_t least; // The value is at least this.
    bool is_known;
} TagNode;

static inline unsigned tag_tree_depth(unsigned across, unsigned down) {
    unsigned side = across > down ? across : down;
    return side > 1 ? 32 - (unsigned)__builtin_clz(side - 1) : 0;
}

static inline size_t tag_tree_nodes(unsigned across, unsigned down) {
    size_t count = 0;
    for (unsigned level = 0; level <= tag_tree_depth(across, down); level++)
        count += (size_t)halved_side(across, level) * halved_side(down, level);
    return count;
}

// Returns the value of a cell, or `limit` if it is not below that. Limits must not fall.
static inline unsigned take_tag(PacketBits *bits, TagNode *nodes, unsigned across, unsigned down,
                                unsigned x, unsigned y, unsigned limit) {
    uint16_t least = 0;
    for (unsigned level = tag_tree_depth(across, down) + 1; level-- > 0;) {
        size_t width = halved_side(across, level);
        TagNode *node = &nodes[(y >> level) * width + (x >> level)];
        node->least = node->least > least ? node->least : least;
        while (!node->is_known && node->least < limit)
            if (!(node->is_known = take_bit(bits)))
                node->least++;
        least = node->least;
        nodes += width * halved_side(down, level);
    }
    return least;
}
