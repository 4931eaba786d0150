// libtiff has no codec for JPEG 2000, so such tiles and strips are handed to ours.
#pragma once

#include "codec/jpeg2000/cell.h"
#include "codec/tiff/layer.h"

enum {
    COMPRESSION_APERIO_YCBCR = 33003,
    COMPRESSION_JP2000_LOSSY = 33004, // Bio-Formats and libvips write this.
    COMPRESSION_APERIO_RGB = 33005,
};

static inline bool tiff_is_jpeg2000(size_t compression) {
    return (compression >= COMPRESSION_APERIO_YCBCR && compression <= COMPRESSION_APERIO_RGB) ||
           compression == COMPRESSION_JP2000;
}

// Sets `is_ycbcr_jpeg2000`, and returns the photometric interpretation of the decoded samples.
size_t tiff_jpeg2000_photometric(TIFF *tiff, TiffLayer *layer, size_t stated);
// Each decoded sample has a whole type, so this rounds up the layer's bits. It fails for samples
// that JPEG 2000 cannot hold.
bool tiff_settle_jpeg2000_samples(TiffLayer *layer, Report *report);

// Describes one plane of the tile or strip whose corner is given.
Jpeg2000Cell tiff_jpeg2000_cell(const TiffLayer *layer, Bytes stored, size_t left, size_t top);
