// Lossy JPEG 2000 is decoded in floats, and some builds of OpenJPEG reorder or fuse the operations.
// About one sample in a million then differs by one from those of our decoders.
#pragma once

#include "codec/jpeg2000/cell.h"

// Returns a small image that shows such differences.
Jpeg2000Cell jpeg2000_probe(void);
// Has the installed library decode that image. It also returns false on failure.
bool openjpeg_computes_as_ours(Report *report);
