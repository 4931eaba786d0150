// This decodes the chunks of one layer to pixels, on several threads.
#pragma once

#include "codec/tiff/layer.h"

// The reader takes strips of the whole page, and fills the layer's channels in them. A strip may
// start at any row. Returns NULL on failure.
StripReader *tiff_open_layer(const TiffLayer *layer, Executor *host, size_t threads);
