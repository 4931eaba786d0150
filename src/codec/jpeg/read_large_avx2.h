// Our own decoder for one large JPEG file: from top to bottom, on every core.
#pragma once

#include "codec/jpeg/checkpoints.h"
#include "codec/jpeg/file.h"
#include "exec/executor.h"

typedef struct LargeJpeg LargeJpeg;

// The most that it takes from the heap: a ring of samples, and a decoder for each thread.
static inline size_t large_jpeg_bytes(size_t width) {
    return (18 << 20) + 256 * width;
}

#ifdef HAVE_AVX2
// Only for the AVX2 back end. NULL for an unusual file, and if memory is short. The caller frees
// it.
LargeJpeg *large_jpeg_open(Bytes file, const JpegFile *jpeg, Shape shape);
// Fills `strip` with the rows from `top` on, which lie below the last ones read. False, for good,
// at any sign of damage.
bool large_jpeg_read(LargeJpeg *large, Executor *host, size_t top, const Image *strip);
// For decoding rows elsewhere, as long as the window does not pass the next ones read here.
JpegCheckpoints *large_jpeg_checkpoints(LargeJpeg *large);
// What follows the end marker, once all rows are read.
size_t large_jpeg_trailing_bytes(const LargeJpeg *large);
#endif
