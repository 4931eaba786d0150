// This is our own CPU decoder for the usual kinds of JPEG file.
#pragma once

#include "codec/jpeg/file.h"
#include "codec/jpeg/window.h"

// Fills the target with exactly the pixels that libjpeg-turbo gives. Returns false, perhaps with
// the image partly written, if the file is unusual, shows any sign of damage, or if memory is
// short.
bool jpeg_read_window_avx2(Bytes file, const JpegFile *jpeg, const JpegTarget *target);

static inline bool jpeg_read_avx2(Bytes file, const JpegFile *jpeg, const Image *image) {
    return jpeg_read_window_avx2(file, jpeg, &(JpegTarget){.image = *image});
}
