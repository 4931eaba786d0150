// This works out how a layer's chunks are stored, and the memory that reading them takes.
#pragma once

#include "codec/tiff/layer.h"

// Fills in the rest of the layer from its directory. It also sets the source's width and height.
bool tiff_describe_layer(Source *source, TiffLayer *layer, Report *report);

// These return how many of the available `threads` will read chunks, the memory that each takes,
// and the memory that they take together.
size_t tiff_reading_threads(const TiffLayer *layer, size_t threads);
size_t tiff_worker_bytes(const TiffLayer *layer);
size_t tiff_reading_bytes(const TiffLayer *layer, size_t threads);
