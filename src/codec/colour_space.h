// The colour spaces that a file names by numbers instead of an ICC profile.
#pragma once

#include "codec/codec.h"
#include "codec/lcms.h"

// `cicp` has the four code points of ITU-T H.273, as PNG's chunk of that name does. Returns false
// for those that it does not know.
bool space_from_cicp(Bytes cicp, ColourSpace *space);
// Whether they name PQ or HLG. `cicp` may be empty.
bool is_hdr(Bytes cicp);
// Reads PNG's gAMA and cHRM, which an sRGB chunk overrules.
ColourSpace space_from_gama_and_chrm(const ColourProfile *profile);

// A codec's `open` calls this with the code points of ITU-T H.273, after it has set the shape and
// any ICC profile. A source without a profile gets one if they stand for other colours than sRGB.
bool colour_adopt_code_points(Source *source, uint8_t primaries, uint8_t transfer, Report *report);
