// One deflate block's code and header, from how often each symbol occurs.
#pragma once

#include <endian.h>
#include <string.h>

#include "codec/deflate/symbols.h"

// It stores eight bytes at a time, so it needs that much room past its last bit.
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

// `counts` includes the end of the block, and at least one literal.
void deflate_plan_block(DeflateBlock *block, const uint32_t counts[DEFLATE_SYMBOLS]);
void deflate_put_header(BitWriter *writer, const DeflateBlock *block, bool is_last);
// Up to where the block's `size` bytes go, which is on a byte boundary.
void deflate_put_stored_header(BitWriter *writer, uint32_t size, bool is_last);
