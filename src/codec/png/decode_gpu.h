// These functions turn a PNG's inflated rows into pixels on the GPU.
#pragma once

#include "codec/png/unfilter.h"

// Unfilters `rows`, which lie on the device with two readable words past their end. The width of
// `target` is the size of a row in bytes, and its pitch is a whole number of words. `above` is the
// unfiltered row before the first, or NULL. An unknown filter sets `is_declined`.
void gpu_png_unfilter(Executor *exec, FilteredRows rows, const uint8_t *above, const Image *target,
                      unsigned *is_declined);

typedef struct {
    Image rows, target;
    unsigned depth, channels; // as stored
    const uint8_t *table;     // a copy of Expansion.table on the device
    unsigned table_size;
    bool has_key;
    uint8_t key[6]; // the stored bytes of the transparent pixel
} GpuExpansion;

// Expands unfiltered rows to pixels. An index past the end of the table sets
// `has_index_past_table`.
void gpu_png_expand(Executor *exec, const GpuExpansion *job, unsigned *has_index_past_table);
