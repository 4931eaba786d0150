// This finds the directories and tags that lie past the end of a file. libtiff just reads on
// without them.
#pragma once

#include "codec/codec.h"

// `directory` is the offset of the page that is being read. This fails if a result would lack
// something that the page had. Any other loss in the file is noted as damage.
bool tiff_check_truncation(const Source *source, size_t directory, Report *report);
