#pragma once

#include "codec/decode.h"

// Fills `image` through stb_image from a file made of `heading`, which may be empty, and `body`.
// stb makes up what a file lacks, so the caller has checked that it is whole.
void stb_decode(Executor *exec, Bytes heading, Bytes body, Format format, const Image *image);

// The second half of a Reader whose first half does all that checking.
void decode_with_stb(Executor *exec, Bytes file, const ImageHeader *header,
                     const ReadOptions *options, const Image *image);
