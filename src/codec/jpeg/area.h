// Decoding only an area of a JPEG file. These are the hooks of the same names in a Codec.
#pragma once

#include "codec/codec.h"

Area jpeg_cover_area(const Source *source, Area wanted);
void jpeg_decode_area(Executor *exec, const Source *source, Area covered, const Image *image);
