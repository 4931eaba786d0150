#pragma once

#include "codec/png/encode.h"
#include "exec/executor.h"

// Returns a size that is enough for the IDAT chunks of any image of this shape.
size_t png_fast_room(Shape shape);

// Encodes all `images` together, on the device that holds them, into the host's arena.
PngBatch png_fast_encode(Executor *exec, const Image *images, size_t count);
// Does the same for one image of bytes, as a bare stream. The filter is PNG_SUB or PNG_NONE.
PngBatch png_fast_encode_bare(Executor *exec, const Image *image, PngFilter filter);

// Completes the IDAT chunks of the image whose strips start at `first_strip`, and lists them in
// `chunks` once the executor's work is done. For a bare batch it lists only their payloads, which
// together make a zlib stream.
void png_fast_join(Executor *exec, const PngBatch *batch, size_t first_strip, Shape shape,
                   Bytes *chunks);
