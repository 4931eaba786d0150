// An ICC profile between JPEG's segments and PNG's compressed chunk.
#pragma once

#include "base/report.h"
#include "codec/metadata.h"
#include "image/image.h"

// The plain profile for a JPEG of `shape`, which the caller frees. Empty if there is none that
// describes such pixels, or it cannot be unpacked.
Bytes icc_for_jpeg(const ColourProfile *profile, Shape shape, Report *report);

// A JPEG's profile as the payload of an iCCP chunk, which the caller frees. Empty if there is none.
Bytes icc_for_png(const ColourProfile *profile, Report *report);
