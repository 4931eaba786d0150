// This finds where a JPEG file's first image ends.
#pragma once

#include "codec/jpeg/file.h"

// Sets `image` to the file without whatever trails the image, and `has_end` to whether the end
// marker is there. Some phones write their trailer in place of that marker. Without the marker,
// decoding must still show that no pixels are missing.
bool jpeg_find_end(Bytes file, const JpegFile *jpeg, Bytes *image, bool *has_end, Report *report);

// Returns the size of the first image, up to its end marker or to the start of another JPEG. It is
// 0 if neither is found.
size_t jpeg_image_size(Bytes file, const JpegFile *jpeg);

// Returns the offset after Samsung's trailer if one starts at `start`, and otherwise `start`.
size_t jpeg_skip_samsung_trailer(Bytes file, size_t start);
