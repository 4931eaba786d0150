// These functions write the chunks that come before and after a PNG's pixels.
#pragma once

#include "codec/metadata.h"
#include "exec/executor.h"

bool png_is_indexed(Shape shape, const Metadata *metadata);

// Returns the signature and the IHDR chunk, in the arena of `host`.
Bytes png_opening(Executor *host, Shape shape, const Metadata *metadata);
// Returns the chunks between IHDR and the pixels. They hold the resolution, and as much of the
// profile and the palette as suits the channels and type of `shape`.
Bytes png_colour_chunks(Executor *host, Shape shape, const Metadata *metadata);

extern const Bytes png_closing;
