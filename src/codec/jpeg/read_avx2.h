// This is our own CPU decoder for the usual kinds of JPEG file.
#pragma once

#include "codec/jpeg/file.h"
#include "image/image.h"

// Fills `image` with exactly the pixels that libjpeg-turbo gives. Returns false, perhaps with the
// image partly written, if the file is unusual, shows any sign of damage, or if memory is short.
bool jpeg_read_avx2(Bytes file, const JpegFile *jpeg, const Image *image);
