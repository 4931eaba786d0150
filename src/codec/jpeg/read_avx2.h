// Our own decoder for the usual JPEG files on the CPU.
#pragma once

#include "codec/jpeg/file.h"
#include "image/image.h"

// Fills `image` with the very pixels of libjpeg-turbo. False, perhaps midway, for an unusual file,
// at any sign of damage, and if memory is short.
bool jpeg_read_avx2(Bytes file, const JpegFile *jpeg, const Image *image);
