// This finds where a JPEG file's first image ends.
#pragma once

#include "codec/jpeg/file.h"

enum {
    // Each scan walks the whole image, so a small file with very many scans would take hours.
    JPEG_MAX_SCANS = 256,
};

// Sets `image` to the file without whatever trails the image, and `has_end` to whether the end
// marker is there. Some phones write their trailer in place of that marker. Without the marker,
// decoding must still show that no pixels are missing. It fails if further files were joined to
// this one.
bool jpeg_find_end(Bytes file, const JpegFile *jpeg, Bytes *image, bool *has_end, Report *report);
