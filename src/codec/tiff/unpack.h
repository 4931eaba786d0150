// This turns stored samples, which may be planar or of any width, into interleaved ones.
#pragma once

#include "codec/tiff/layer.h"

typedef struct {
    const uint8_t *data;
    size_t plane_bytes; // The row's planes lie this far apart.
    // This has a flag for each plane that a sparse file leaves out, or is NULL if it has them all.
    const bool *is_left_out;
} StoredRow;

// Gives `count` pixels from the column `first` on, in the layer's unpacked type.
void tiff_unpack(const TiffLayer *layer, StoredRow row, size_t first, size_t count,
                 uint8_t *target);

// Copies `count` pixels of `size` bytes into wider ones, which lie `stride` bytes apart.
void spread_pixels(const uint8_t *source, size_t size, size_t count, uint8_t *target,
                   size_t stride);
