// A Raster describes uncompressed samples, as PFM, PNM and NPY files store them after a text
// header.
#pragma once

#include "codec/codec.h"

typedef struct {
    const uint8_t *samples; // need not be aligned
    bool big_endian;
    bool bottom_up;
    bool column_major; // y runs fastest, then x, then the channel
} Raster;

// Returns the size of the samples without padding, or SIZE_MAX on overflow.
size_t raster_bytes(Shape shape);

void raster_read(Executor *exec, Raster raster, const Image *image);

// Opens a strip reader on `raster`, which must not be column major. Returns NULL on failure.
StripReader *raster_open_strips(Raster raster, Shape shape, Report *report);

// Builds `file` from `heading` and the rows of `image`, which lies in host memory and must outlive
// the file. `layout` gives only the byte order and the row order.
void raster_write(Executor *host, Bytes heading, Raster layout, const Image *image,
                  EncodedFile *file);

// Copies `bytes` of samples, each `size` bytes wide, in the other byte order. It works in place.
void copy_swapped(uint8_t *target, const uint8_t *source, size_t bytes, size_t size);
