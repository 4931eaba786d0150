// This turns decompressed rows into samples, by undoing the file's predictor and byte order.
#pragma once

#include "codec/tiff/layer.h"

// Works in place on rows of one plane. `scratch` has room for one row.
void tiff_restore_rows(const TiffLayer *layer, uint8_t *rows, size_t count, uint8_t *scratch);
