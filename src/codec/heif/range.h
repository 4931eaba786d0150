// Whether a coded item's samples have video's limited range, in which black is 16 and white is 235.
// libheif expands that only on its way from YCbCr to RGB, so grey and alpha are left to us.
#pragma once

#include "codec/heif/items.h"

// Reads the sequence header of an AV1 item. Returns false for any other item, and for damage.
bool av1_has_limited_range(const HeifItems *items, const HeifItem *coded, Bytes file);
