// Telling what people and cameras wrote from pictures that are embedded in metadata. An edit keeps
// no such picture, since it would still show what was painted over or cut away.
#pragma once

#include "base/base.h"

enum {
    MAX_SHORT_VALUE_BYTES = 64, // a value of this size has no room for a picture
};

// Whether it holds a JPEG or PNG file, or a long stretch of base64 or hexadecimal digits.
bool has_encoded_picture(Bytes value);

// Whether it is short, or is text with no encoded picture in it.
bool is_free_of_pixels(Bytes value);
