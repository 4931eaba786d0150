// Arrays on the heap that grow at the end.
#pragma once

#include <stdlib.h>

#include "base/report.h"

// A zeroed array is a valid empty one.
#define ARRAY_OF(Type)                                                                             \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// Makes room for `more` items after the last.
#define ARRAY_RESERVE(array, more, report)                                                         \
    ((array).count + (more) <= (array).capacity ||                                                 \
     array_grow(&(array).items, &(array).capacity, (array).count + (more), sizeof *(array).items,  \
                report))

#define ARRAY_APPEND(array, item, report)                                                          \
    (ARRAY_RESERVE(array, 1, report) && ((array).items[(array).count++] = (item), true))

bool array_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_bytes,
                Report *report);

// Allocates a zeroed array. It returns NULL only on failure, even if `count` is 0.
void *array_of_zeros(size_t count, size_t item_bytes, Report *report);

// Orders uint32_t items, for qsort and bsearch.
static inline int compare_u32(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}
