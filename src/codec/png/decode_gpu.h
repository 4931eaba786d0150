// A PNG's inflated rows to pixels, on the GPU.
#pragma once

#include "codec/png/unfilter.h"

// `rows` is on the device, with room for reading two words past its end. `target` has their bytes
// as its width, and a pitch of whole words. `above` is the unfiltered row before the first, or
// NULL. An unknown filter sets `is_declined`.
void gpu_png_unfilter(Executor *exec, FilteredRows rows, const uint8_t *above, const Image *target,
                      unsigned *is_declined);

typedef struct {
    Image rows, target;
    unsigned depth, channels; // as stored
    const uint8_t *table;     // an Expansion's, on the device
    unsigned table_size;
    bool has_key;
    uint8_t key[6]; // the stored bytes of the transparent pixel
} GpuExpansion;

// An index past the table sets `left_table`.
void gpu_png_expand(Executor *exec, const GpuExpansion *job, unsigned *left_table);
