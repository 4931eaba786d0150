// This counts the pictures of a Multi-Picture file (MPO), as CIPA DC-007 defines it.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/file.h"

typedef struct {
    size_t views; // This counts the first picture too, but no previews, gain maps or depth maps.
    bool has_gain_map;
} JpegPictures;

JpegPictures jpeg_list_pictures(const Source *source);

// Returns the offset at which the last of the listed pictures ends, or 0 if there are none.
size_t jpeg_end_of_listed_pictures(Bytes file, const JpegFile *jpeg);

// Whether a picture describes itself as the gain map or the depth map of another.
bool jpeg_is_a_map(const JpegFile *jpeg);
