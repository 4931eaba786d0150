// This is the part of deflate (RFC 1951) that the fast PNG encoder uses: literals, and matches at
// distance 1, which repeat the byte before them.
#pragma once

#include "codec/deflate/huffman.h"

enum {
    DEFLATE_END_OF_BLOCK = 256,
    DEFLATE_FIRST_MATCH_SYMBOL = 257,
    DEFLATE_SYMBOLS = 286,
    DEFLATE_MAX_MATCH = 258,
    // Shorter matches cost more than their literals. This minimum also means that no other token
    // starts after a match within the same group of four bytes, which the GPU relies on.
    DEFLATE_MIN_RUN = 4,
    // Only distance 1 is used, and its codeword is the bit 0. A second symbol makes the code
    // complete.
    DEFLATE_DISTANCE_SYMBOLS = 2,
    // The "precode" is the code in which a block's header gives the codeword lengths.
    DEFLATE_PRECODE_SYMBOLS = 19,
    DEFLATE_PRECODE_MAX_LENGTH = 7,
    DEFLATE_PRECODE_FIELD_BITS = 3,
    // The header's list runs up to the precode symbol for length 1, which the distance codewords
    // have.
    DEFLATE_PRECODE_FIELDS = 18,
    DEFLATE_BLOCK_TYPE_BITS = 3,
    DEFLATE_OPENING_BITS = DEFLATE_BLOCK_TYPE_BITS + 5 + 5 + 4,
    DEFLATE_BITS_BEFORE_TOKENS =
        DEFLATE_OPENING_BITS + DEFLATE_PRECODE_FIELDS * DEFLATE_PRECODE_FIELD_BITS,
    DEFLATE_STORED_SIZE_BYTES = 4,
    ZLIB_HEADER = 0x0178, // 32 KiB window, fastest level
    ZLIB_HEADER_BYTES = 2,
    ADLER_BYTES = 4,
    ADLER_MODULUS = 65521,
};

// A token is a symbol and the extra bits after it. Together they stand for `covers` bytes, or
// codeword lengths in a header.
typedef struct {
    uint32_t symbol, extra, extra_length, covers;
} DeflateToken;

SHARED_INLINE Codeword deflate_spell(Codeword symbol, DeflateToken token) {
    return codeword_append(symbol, token.extra, token.extra_length);
}

SHARED_INLINE uint32_t floor_log2(uint32_t value) {
#ifdef __CUDA_ARCH__
    return 31 - __clz(value);
#else
    return 31 - (uint32_t)__builtin_clz(value);
#endif
}

// Returns the next match of a run that has `left` bytes to go. It never leaves a remainder shorter
// than DEFLATE_MIN_RUN.
SHARED_INLINE DeflateToken deflate_match(uint32_t left) {
    if (left == DEFLATE_MAX_MATCH || left >= DEFLATE_MAX_MATCH + DEFLATE_MIN_RUN) {
        DeflateToken longest = {DEFLATE_SYMBOLS - 1, 0, 1, DEFLATE_MAX_MATCH};
        return longest;
    }
    uint32_t length = left < DEFLATE_MAX_MATCH ? left : left - DEFLATE_MIN_RUN;
    uint32_t excess = length - 3, shift = floor_log2(excess | 4) - 2;
    DeflateToken token = {DEFLATE_FIRST_MATCH_SYMBOL + 4 * shift + (excess >> shift),
                          excess & ((1u << shift) - 1), shift + 1, length};
    return token;
}

// These two functions find runs in masks that have a bit for each byte. `repeats` marks the bytes
// that equal the one before. The first function marks where four repeats in a row begin, and the
// second turns that into a mask of all bytes in runs.
SHARED_INLINE uint64_t deflate_run_heads(uint64_t repeats, uint64_t next_repeats) {
    return repeats & (repeats >> 1 | next_repeats << 63) & (repeats >> 2 | next_repeats << 62) &
           (repeats >> 3 | next_repeats << 61);
}

SHARED_INLINE uint64_t deflate_run_bytes(uint64_t heads, uint64_t previous_heads) {
    return heads | (heads << 1 | previous_heads >> 63) | (heads << 2 | previous_heads >> 62) |
           (heads << 3 | previous_heads >> 61);
}

// Returns the next header token for a run of equal codeword lengths, of which `left` remain.
SHARED_INLINE DeflateToken deflate_length_token(uint32_t length, uint32_t left, bool is_first) {
    DeflateToken token = {length, 0, 0, 1};
    if (left < 3 || (length && is_first))
        return token;
    bool is_long = !length && left >= 11;
    uint32_t least = is_long ? 11 : 3;
    token.symbol = length ? 16 : is_long ? 18 : 17;
    token.extra_length = length ? 2 : is_long ? 7 : 3;
    token.extra = (uint32_t)min_size(left - least, (1u << token.extra_length) - 1);
    token.covers = least + token.extra;
    return token;
}

// The header lists the precode's lengths in the order 16 17 18 0 8 7 9 6 10 5 ... 14 1 15.
SHARED_INLINE uint32_t deflate_precode_symbol(uint32_t field) {
    return field < 3 ? 16 + field : field == 3 ? 0 : field % 2 ? 9 - field / 2 : 6 + field / 2;
}

SHARED_INLINE Codeword deflate_opening(bool is_last, uint32_t symbols) {
    const uint32_t dynamic_block = 2;
    Codeword opening = {(uint32_t)is_last | dynamic_block << 1, DEFLATE_BLOCK_TYPE_BITS};
    opening = codeword_append(opening, symbols - DEFLATE_FIRST_MATCH_SYMBOL, 5);
    opening = codeword_append(opening, DEFLATE_DISTANCE_SYMBOLS - 1, 5);
    return codeword_append(opening, DEFLATE_PRECODE_FIELDS - 4, 4);
}

// Returns the LEN and NLEN fields of a stored block, as one little-endian word.
SHARED_INLINE uint32_t deflate_stored_size(uint32_t size) {
    return size | ~size << 16;
}

SHARED_INLINE uint32_t deflate_stored_bytes(uint32_t size) {
    return 1 + DEFLATE_STORED_SIZE_BYTES + size;
}

// Returns the size of a coded block. Unless it is the last, an empty stored block follows it, so
// that it ends on a whole byte.
SHARED_INLINE uint32_t deflate_coded_bytes(uint32_t bits, bool is_last) {
    return is_last ? (bits + 7) / 8
                   : (bits + DEFLATE_BLOCK_TYPE_BITS + 7) / 8 + DEFLATE_STORED_SIZE_BYTES;
}
