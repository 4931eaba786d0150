// A ByteArray is a growing array of bytes on the heap.
#pragma once

#include <string.h>

#include "base/array.h"

typedef ARRAY_OF(uint8_t) ByteArray;

static inline Bytes bytes_in(const ByteArray *array) {
    return (Bytes){array->items ? array->items : (const uint8_t *)"", array->count};
}

// Appends `size` zeros and returns a pointer to them, which is valid until the array next grows.
// Returns NULL once the report has failed.
static inline uint8_t *append_zeros(ByteArray *array, size_t size, Report *report) {
    if (failed(report) || !ARRAY_RESERVE(*array, size + 1, report) || !array->items)
        return NULL;
    array->count += size;
    return memset(array->items + array->count - size, 0, size);
}

static inline void append_bytes(ByteArray *array, Bytes bytes, Report *report) {
    uint8_t *target = append_zeros(array, bytes.size, report);
    if (target)
        memcpy(target, bytes.data, bytes.size);
}

static inline void append_text(ByteArray *array, const char *text, Report *report) {
    append_bytes(array, (Bytes){(const uint8_t *)text, strlen(text)}, report);
}

// Appends `number` as `size` bytes, which may be at most four.
static inline void append_big_endian(ByteArray *array, size_t number, size_t size, Report *report) {
    uint32_t word = __builtin_bswap32((uint32_t)number);
    append_bytes(array, (Bytes){(const uint8_t *)&word + sizeof word - size, size}, report);
}
