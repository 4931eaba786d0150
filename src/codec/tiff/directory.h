// This writes the header and directories of a TIFF file. docs/tiles.md says why libtiff does not
// write them.
#pragma once

#include "codec/codec.h"

// This describes one image of the file. The first is the picture, and the others are its overviews.
typedef struct {
    Shape shape;
    size_t tile;         // the side of a tile, or 0 for strips
    size_t chunk_height; // the rows in a strip
    size_t chunk_count;
    const uint64_t *sizes;
} TiffImage;

// Returns everything that comes before the chunks, which the caller frees. The chunks must follow
// in order, with those of the last image first.
Bytes tiff_write_directories(const TiffImage *images, size_t count, const WriteOptions *options,
                             const Metadata *metadata, Report *report);
