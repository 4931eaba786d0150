#pragma once

#include "codec/byte_array.h"
#include "image/image.h"

enum {
    // This is the most that fits in one JPEG segment.
    MAX_EXIF_BYTES = UINT16_MAX - 8,
};

// Returns the orientation in `tiff`, which is an EXIF block starting at its byte-order mark. A
// missing or invalid tag leaves the image as it is, as it does in viewers.
Orientation exif_orientation(Bytes tiff, Report *report);

// Appends a new EXIF block for a picture of this shape, marked as upright if `was_turned`. The
// block keeps those tags of `tiff` that are known to hold no pixels. The thumbnail is dropped
// silently, and any other tag is dropped with a warning.
void exif_carry_over(Bytes tiff, Shape shape, bool was_turned, ByteArray *kept, Report *report);
