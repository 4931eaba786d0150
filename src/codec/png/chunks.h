// The chunks around a PNG's pixels.
#pragma once

#include "codec/metadata.h"
#include "exec/executor.h"

bool png_is_indexed(Shape shape, const Metadata *metadata);

// The signature and IHDR, in the arena of `host`.
Bytes png_opening(Executor *host, Shape shape, const Metadata *metadata);
// What stands between IHDR and the pixels: as much of the profile and palette as fits `shape`'s
// channels and type.
Bytes png_colour_chunks(Executor *host, Shape shape, const Metadata *metadata);

extern const Bytes png_closing;
