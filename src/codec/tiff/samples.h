// This converts a row of a chunk, as libtiff gives it, to a row of pixels.
#pragma once

#include "codec/tiff/unpack.h"

// `shape` is the page's, with the width of this row. Only the layer's own channels are written.
void tiff_convert_row(const TiffLayer *layer, StoredRow row, Shape shape, uint8_t *target);
