#pragma once

#include "codec/codec.h"

// Fills `image` through stb_image from a file made of `heading`, which may be empty, and `body`.
// stb makes up what a file lacks, so the caller has checked that it is whole.
void stb_decode(Executor *exec, Bytes heading, Bytes body, const char *format, const Image *image);

// The `decode` of a codec whose `open` does all that checking.
void decode_with_stb(Executor *exec, const Source *source, const Image *image);
