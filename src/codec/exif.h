#pragma once

#include "codec/byte_array.h"
#include "image/image.h"

enum {
    MAX_EXIF_BYTES = UINT16_MAX - 8, // what a JPEG's segment has room for
};

// `tiff` is an EXIF block from its byte-order mark on. A missing or meaningless tag keeps the image
// as it is, like viewers do.
Orientation exif_orientation(Bytes tiff, Report *report);

// Appends a new block for a picture of this shape, which is upright if `was_turned`. It has those
// tags of `tiff` that are known to hold no pixels. The thumbnail is left out in silence, and all
// else with a warning.
void exif_carry_over(Bytes tiff, Shape shape, bool was_turned, ByteArray *kept, Report *report);
