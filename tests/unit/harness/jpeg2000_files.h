// Seeded JPEG 2000 codestreams from OpenJPEG's encoder, and damage to them.
#pragma once

#include "image/image.h"

// Returns a codestream of this shape, which the caller frees. The seed chooses its content and all
// the options that the GPU's decoder takes. Any thread may call it. It is empty on failure.
Bytes cook_jpeg2000(Shape shape, uint64_t seed);

// Changes the bytes in a seeded way, and returns their new size, which is no larger.
size_t damage_jpeg2000(uint8_t *bytes, size_t size, uint64_t seed);
