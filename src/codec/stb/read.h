#pragma once

#include "codec/codec.h"

// Fills `image` through stb_image from a file made of `heading`, which may be empty, and `body`.
// stb makes up what a file lacks, so the caller has checked that it is whole.
void stb_decode(Executor *exec, Bytes heading, Bytes body, const char *format, const Image *image);

// What stb holds beside the image: the pixels, in as many as four channels.
static inline size_t stb_heap_bytes(Shape shape) {
    size_t pixels = saturating_product(shape.width, shape.height);
    return min_size(saturating_product(pixels, MAX_CHANNELS * sample_bytes(shape.type)), INT32_MAX);
}

// The `decode` of a codec whose `open` does all that checking.
void decode_with_stb(Executor *exec, const Source *source, const Image *image);
