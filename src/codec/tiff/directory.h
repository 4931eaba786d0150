// This writes the header and directories of a TIFF file. docs/tiles.md says why libtiff does not
// write them.
#pragma once

#include "codec/codec.h"

enum {
    // In a tiled file, each chunk has its size before it and a copy of its last bytes after it.
    // Both take this many bytes, and GDAL calls them the leader and the trailer.
    TILE_FRAME_BYTES = 4,
};

// This describes one image of the file. The first is the picture, and the others are its overviews.
typedef struct {
    Shape shape;         // It has all channels, also those that make up the mask.
    size_t tile;         // This is the side of a tile, or 0 for strips.
    size_t chunk_height; // This is the number of rows in a strip.
    size_t chunk_count;
    const uint64_t *sizes, *mask_sizes; // The second are all 0 if there is no mask.
} TiffImage;

// Returns the bytes that a chunk and its mask take in the file.
static inline size_t tiff_stored_bytes(size_t size, size_t mask_size, bool is_tile) {
    return size + mask_size + (is_tile ? (mask_size ? 4ul : 2ul) * TILE_FRAME_BYTES : 0);
}

// Returns everything that comes before the chunks, which the caller frees. The chunks must follow
// in order, each followed by its mask, and with those of the last image first. A tiled file is
// declared to be cloud-optimised.
// `planes` is 0 unless the file is an OME-TIFF. Each level then has that many images in a row, and
// `count` is of all.
Bytes tiff_write_directories(const TiffImage *images, size_t count, size_t planes,
                             const WriteOptions *options, const Metadata *metadata, Report *report);
// Returns a bound on the memory that this takes for the metadata of an image of this shape.
size_t tiff_metadata_bytes(const Metadata *metadata, Shape shape);
