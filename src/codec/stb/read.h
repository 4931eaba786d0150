#pragma once

#include "codec/codec.h"

// Fills `image` through stb_image from a file made of `heading`, which may be empty, and `body`.
// stb makes up what a file lacks, so the caller has checked that it is whole.
void stb_decode(Executor *exec, Bytes heading, Bytes body, const char *format, const Image *image);

// Returns the memory that stb takes beside the image, which is a copy of the pixels with up to four
// channels.
static inline size_t stb_heap_bytes(Shape shape) {
    size_t pixels = saturating_product(shape.width, shape.height);
    return min_size(saturating_product(pixels, MAX_CHANNELS * sample_bytes(shape.type)), INT32_MAX);
}

// This can be the `decode` hook of a codec whose `open` has checked that the file is complete.
void decode_with_stb(Executor *exec, const Source *source, const Image *image);
