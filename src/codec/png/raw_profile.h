// ImageMagick, GIMP and exiv2 put other formats' metadata into a text chunk whose keyword is "Raw
// profile type NAME". Its text is the name, the size in decimal, and the bytes in hexadecimal.
#pragma once

#include "codec/byte_array.h"

#define RAW_PROFILE_KEYWORD "Raw profile type "

// Decodes `text`, and appends its bytes to `profile`.
void raw_profile_decode(Bytes text, ByteArray *profile, Report *report);
void raw_profile_encode(const char *name, Bytes profile, ByteArray *text, Report *report);
