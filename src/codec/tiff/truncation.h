// This finds the directories and tags that lie past the end of a file. libtiff just reads on
// without them.
#pragma once

#include "codec/codec.h"

// Fails if a result would lack something that the directory at this offset had.
bool tiff_check_own_tags(const Source *source, size_t offset, Report *report);
// Notes any other loss in the file as damage, and fails if another TIFF was joined to it.
// `directory` is the offset of the page being read.
bool tiff_check_truncation(const Source *source, size_t directory, Report *report);

// This is the codec's `after_end`.
Bytes tiff_after_end(Bytes bytes);
