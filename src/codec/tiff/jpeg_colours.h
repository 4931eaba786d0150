// Some writers tag a JPEG-compressed TIFF as RGB, and let their JPEG library store YCbCr in it.
#pragma once

#include "codec/tiff/layer.h"

// Returns whether the first stored chunk shows that, and then sets `true_subsampling`.
bool tiff_hides_ycbcr(TIFF *tiff, TiffLayer *layer);
