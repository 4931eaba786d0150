#pragma once

#include "codec/byte_array.h"
#include "codec/metadata.h"

enum {
    // This is the most that fits in one JPEG segment.
    MAX_EXIF_BYTES = UINT16_MAX - 8,
};

// Returns the orientation in `tiff`, which is an EXIF block starting at its byte-order mark. A
// missing or invalid tag leaves the image as it is, as it does in viewers.
Orientation exif_orientation(Bytes tiff, Report *report);

// Returns the resolution of the stored image that such a block states. It allocates nothing.
Resolution exif_resolution(Bytes tiff);

// Appends a new EXIF block for a picture of this shape and resolution, marked as upright if
// `was_turned`. The block keeps those tags of `tiff` that are known to hold no pixels. The
// thumbnail is dropped silently, and any other tag is dropped with a warning.
void exif_carry_over(Bytes tiff, Shape shape, Resolution resolution, bool was_turned,
                     ByteArray *kept, Report *report);
