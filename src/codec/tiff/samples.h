// This converts a row of a chunk, as libtiff gives it, to a row of pixels.
#pragma once

#include "codec/tiff/layer.h"

typedef struct {
    const uint8_t *data;
    size_t plane_bytes; // The row's planes lie this far apart.
    // This has a flag for each plane that a sparse file leaves out, or is NULL if it has them all.
    const bool *is_left_out;
} StoredRow;

// `shape` is the page's, with the width of this row. Only the layer's own channels are written.
void tiff_convert_row(const TiffLayer *layer, StoredRow row, Shape shape, uint8_t *target);
