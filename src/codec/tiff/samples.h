// This converts a row of a chunk, as libtiff gives it, to a row of pixels.
#pragma once

#include "codec/tiff/page.h"

// `shape` is the target's shape, with the width of this row. Planes lie `plane_bytes` apart.
void tiff_convert_row(const TiffPage *page, const uint8_t *row, size_t plane_bytes, Shape shape,
                      uint8_t *target);
