// Bytes that are gathered on the heap.
#pragma once

#include <string.h>

#include "base/array.h"

typedef ARRAY_OF(uint8_t) ByteArray;

static inline Bytes bytes_in(const ByteArray *array) {
    return (Bytes){array->items ? array->items : (const uint8_t *)"", array->count};
}

// Adds zeros, and gives their place until the array next grows. NULL once the report has failed.
static inline uint8_t *append_zeros(ByteArray *array, size_t size, Report *report) {
    if (failed(report) || !ARRAY_RESERVE(*array, size + 1, report) || !array->items)
        return NULL;
    array->count += size;
    return memset(array->items + array->count - size, 0, size);
}

static inline void append_bytes(ByteArray *array, Bytes bytes, Report *report) {
    uint8_t *place = append_zeros(array, bytes.size, report);
    if (place)
        memcpy(place, bytes.data, bytes.size);
}

static inline void append_text(ByteArray *array, const char *text, Report *report) {
    append_bytes(array, (Bytes){(const uint8_t *)text, strlen(text)}, report);
}

// The number takes up to four bytes.
static inline void append_big_endian(ByteArray *array, size_t number, size_t size, Report *report) {
    uint32_t word = __builtin_bswap32((uint32_t)number);
    append_bytes(array, (Bytes){(const uint8_t *)&word + sizeof word - size, size}, report);
}
