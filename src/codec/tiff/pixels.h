// This works out what the samples of a directory stand for: their type, colours, alpha and palette.
#pragma once

#include "codec/tiff/layer.h"

// The layer's bits, samples, planes and compression must be known. A palette goes into the source's
// memory.
bool tiff_find_pixels(TIFF *tiff, TiffLayer *layer, Source *source, Report *report);
