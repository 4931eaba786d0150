// Where a JPEG file's first image ends.
#pragma once

#include "codec/jpeg/file.h"

// Gives the file without what trails the image, and says whether the end marker is there. Some
// phones write their trailer in place of that marker. Without the marker, decoding must still show
// that the pixels are whole.
bool jpeg_find_end(Bytes file, const JpegFile *jpeg, Bytes *image, bool *has_end, Report *report);
