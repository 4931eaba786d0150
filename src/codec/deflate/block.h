// These functions build one deflate block's Huffman code and header from the counts of its symbols.
#pragma once

#include <endian.h>
#include <string.h>

#include "codec/deflate/symbols.h"

// A BitWriter stores eight bytes at a time, so its buffer needs that much room past the last bit.
typedef struct {
    uint8_t *next;
    uint64_t pending;
    uint64_t pending_length;
} BitWriter;

enum {
    MAX_PUT_BITS = 56,
};

static inline void put_bits(BitWriter *writer, uint64_t bits, uint64_t length) {
    uint64_t pending = writer->pending | bits << writer->pending_length;
    uint64_t total = writer->pending_length + length, stored = htole64(pending);
    uint8_t *next = writer->next;
    memcpy(next, &stored, sizeof stored);
    *writer = (BitWriter){next + total / 8, pending >> (total & MAX_PUT_BITS), total % 8};
}

static inline void put_codeword(BitWriter *writer, Codeword word) {
    put_bits(writer, word.bits, word.length);
}

typedef struct {
    Codeword code[DEFLATE_SYMBOLS], precode[DEFLATE_PRECODE_SYMBOLS];
    DeflateToken header[HUFFMAN_MAX_SYMBOLS];
    uint32_t header_tokens, symbols;
} DeflateBlock;

// Builds the block's code and header. `counts` must include the end-of-block symbol and at least
// one literal.
void deflate_plan_block(DeflateBlock *block, const uint32_t counts[DEFLATE_SYMBOLS]);
void deflate_put_header(BitWriter *writer, const DeflateBlock *block, bool is_last);
// Writes the header of a stored block. The block's `size` bytes follow it, on a byte boundary.
void deflate_put_stored_header(BitWriter *writer, uint32_t size, bool is_last);
