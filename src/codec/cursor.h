// These functions read a file's bytes with bounds checks.
#pragma once

#include <string.h>

#include "base/base.h"

static inline Bytes bytes_from(Bytes bytes, size_t offset) {
    if (!bytes.data) // Not even 0 may be added to NULL.
        return bytes;
    offset = min_size(offset, bytes.size);
    return (Bytes){bytes.data + offset, bytes.size - offset};
}

static inline bool bytes_match(Bytes bytes, size_t offset, const void *pattern, size_t size) {
    return offset <= bytes.size && size <= bytes.size - offset &&
           memcmp(bytes.data + offset, pattern, size) == 0;
}

// Tests for a string literal at `offset`. The literal may contain NUL bytes.
#define HAS_AT(bytes, offset, literal) bytes_match(bytes, offset, literal, sizeof(literal) - 1)

// Reads a number of up to four bytes. Bytes past the end read as 0.
static inline uint32_t big_endian_at(Bytes bytes, size_t offset, size_t size) {
    uint32_t value = 0;
    for (size_t i = offset; i < offset + size; i++)
        value = value << 8 | (i < bytes.size ? bytes.data[i] : 0);
    return value;
}

static inline uint32_t little_endian_at(Bytes bytes, size_t offset, size_t size) {
    return __builtin_bswap32(big_endian_at(bytes, offset, size)) >> (32 - 8 * size);
}

static inline bool is_space(uint8_t byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

// Takes decimal digits off the front of `text`, and returns false if there are none. A huge number
// becomes SIZE_MAX.
static inline bool take_number(Bytes *text, size_t *number) {
    size_t digits = 0;
    for (*number = 0; digits < text->size && (uint8_t)(text->data[digits] - '0') < 10; digits++)
        *number = *number > SIZE_MAX / 16 ? SIZE_MAX : *number * 10 + (text->data[digits] - '0');
    *text = bytes_from(*text, digits);
    return digits > 0;
}
