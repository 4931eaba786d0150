// This counts the pictures of a Multi-Picture file (MPO), as CIPA DC-007 defines it.
#pragma once

#include "codec/codec.h"

// Counts the first picture and its further views, but no previews, gain maps or depth maps.
size_t jpeg_count_views(const Source *source);
