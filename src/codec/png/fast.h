#pragma once

#include "codec/png/encode.h"
#include "exec/executor.h"

// Enough for the IDAT chunks of any image of this shape.
size_t png_fast_room(Shape shape);

// Encodes the pixels of all `images` together, where they lie, into the host's arena.
PngBatch png_fast_encode(Executor *exec, const Image *images, size_t count);

// Completes the IDAT chunks of the image whose strips start at `first_strip`, and lists them.
void png_fast_join(const PngBatch *batch, size_t first_strip, Shape shape, Bytes *chunks);
