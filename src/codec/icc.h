// These functions convert an ICC profile between the forms in which files store it.
#pragma once

#include "base/report.h"
#include "codec/metadata.h"
#include "image/image.h"

// Returns a profile that refers to `icc`, or an empty one if `icc` does not describe pixels of this
// shape.
ColourProfile profile_from_icc(Bytes icc, Shape shape);

// Returns the uncompressed profile for an image of `shape`, which the caller frees. The result is
// empty if no profile describes such pixels, or if the profile cannot be unpacked.
Bytes icc_unpacked(const ColourProfile *profile, Shape shape, Report *report);

// Packs a profile from another format as the payload of a PNG iCCP chunk, which the caller frees.
// The result is empty if there is no such profile.
Bytes icc_for_png(const ColourProfile *profile, Report *report);
