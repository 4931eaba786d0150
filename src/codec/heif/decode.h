// libheif decodes the picture. It is loaded only then, so that other commands start no slower.
#pragma once

#include "codec/codec.h"

void heif_decode_picture(Executor *host, const Source *source, const Image *image);
