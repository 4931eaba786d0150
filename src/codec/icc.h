// An ICC profile between JPEG's segments and PNG's compressed chunk.
#pragma once

#include "base/report.h"
#include "codec/metadata.h"
#include "image/image.h"

// Empty unless `icc` describes pixels of this shape.
ColourProfile profile_from_icc(Bytes icc, Shape shape);

// The plain profile for an image of `shape`, which the caller frees. Empty if there is none that
// describes such pixels, or it cannot be unpacked.
Bytes icc_unpacked(const ColourProfile *profile, Shape shape, Report *report);

// A profile that is not PNG's as the payload of an iCCP chunk, which the caller frees. Empty if
// there is none.
Bytes icc_for_png(const ColourProfile *profile, Report *report);
