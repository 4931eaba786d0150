// These functions tell ordinary metadata from pictures that are embedded in it. An edit keeps no
// such picture, since it would still show what was painted over or cut away.
#pragma once

#include "base/base.h"

enum {
    // A value of this size is too small to hold a picture.
    MAX_SHORT_VALUE_BYTES = 64,
};

// Returns whether `value` holds a JPEG or PNG file, or a long stretch of base64 or hexadecimal
// digits.
bool has_encoded_picture(Bytes value);

// Returns whether `value` is short, or is text with no encoded picture in it.
bool is_free_of_pixels(Bytes value);
