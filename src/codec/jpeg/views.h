// This counts the pictures of a Multi-Picture file (MPO), as CIPA DC-007 defines it.
#pragma once

#include "codec/codec.h"

typedef struct {
    size_t views; // This counts the first picture too, but no previews, gain maps or depth maps.
    bool has_gain_map;
} JpegPictures;

JpegPictures jpeg_list_pictures(const Source *source);
