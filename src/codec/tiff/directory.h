// The header and directories of a TIFF file that we write. docs/tiles.md says why libtiff does not
// write them.
#pragma once

#include "codec/codec.h"

// One image of the file. The first is the picture, and the others are its overviews.
typedef struct {
    Shape shape;
    size_t tile;         // its side; 0 for strips
    size_t chunk_height; // of a strip
    size_t chunk_count;
    const uint64_t *sizes;
} TiffImage;

// All that comes before the chunks, from malloc. They follow in order, those of the last image
// first.
Bytes tiff_write_directories(const TiffImage *images, size_t count, const WriteOptions *options,
                             const Metadata *metadata, Report *report);
