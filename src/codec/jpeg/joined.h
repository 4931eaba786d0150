// This tells further files that were joined to a JPEG from what a camera appends to its own.
#pragma once

#include "codec/jpeg/file.h"

// Fails if further image files follow the file's first image, which ends at the offset `end`.
bool jpeg_check_not_joined(Bytes file, const JpegFile *jpeg, size_t end, Report *report);

// This is the codec's `after_end`.
Bytes jpeg_after_end(Bytes file);
