// This is our own decoder for one large JPEG file. It works from top to bottom, and uses every
// core.
#pragma once

#include "codec/jpeg/checkpoints.h"
#include "codec/jpeg/file.h"
#include "exec/executor.h"

typedef struct LargeJpeg LargeJpeg;

// Returns the most that the decoder takes from the heap, for a ring of samples and the state of
// each thread.
static inline size_t large_jpeg_bytes(size_t width) {
    return (18 << 20) + 256 * width;
}

#ifdef HAVE_AVX2
// Returns a decoder, which the caller frees, or NULL if the file is unusual or memory is short.
// Only the AVX2 back end may call this.
LargeJpeg *large_jpeg_open(Bytes file, const JpegFile *jpeg, Shape shape);
// Fills `strip` with the rows from `top` on, which must lie below those already read. Returns false
// at any sign of damage, and in every call after that.
bool large_jpeg_read(LargeJpeg *large, Executor *host, size_t top, const Image *strip);
// Returns the decoder's checkpoints, so that rows can be decoded elsewhere. The caller must not
// move their window past the next rows that large_jpeg_read will be asked for.
JpegCheckpoints *large_jpeg_checkpoints(LargeJpeg *large);
// Returns how many bytes follow the end marker. It is valid once all rows have been read.
size_t large_jpeg_trailing_bytes(const LargeJpeg *large);
#endif
