#include "base/array.h"

#include <string.h>

#include "base/pages.h"

enum {
    MIN_CAPACITY = 16,
};

bool array_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_bytes,
                Report *report) {
    size_t grown = max_size(max_size(needed, 2 * *capacity), MIN_CAPACITY);
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = reallocarray(items, grown, item_bytes);
    if (!items)
        return fail_out_of_memory(report);
    pages_prefer_huge(items, grown * item_bytes);
    memcpy(items_pointer, &items, sizeof items);
    *capacity = grown;
    return true;
}

void *array_of_zeros(size_t count, size_t item_bytes, Report *report) {
    void *items = calloc(max_size(count, 1), item_bytes);
    if (!items)
        fail_out_of_memory(report);
    else
        pages_prefer_huge(items, count * item_bytes);
    return items;
}
