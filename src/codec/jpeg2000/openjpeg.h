// OpenJPEG decodes one tile at a time. It is given a codestream that holds only that tile, so tiles
// can be decoded in any order and on any thread.
#pragma once

#include "codec/jpeg2000/codestream.h"
#include "codec/jpeg2000/colours.h"

// This says how components become pixels. A zeroed one gives them as they are.
typedef struct {
    bool is_reordered;
    uint8_t components[MAX_CHANNELS]; // If they are reordered, each channel takes this component.
    YcbcrRule ycbcr;
    // If this is not empty, it has three bytes for each value that the only component can have.
    Bytes palette;
} PixelRecipe;

typedef struct OpenJpegTile OpenJpegTile;

// Returns NULL on failure. With more than one thread, OpenJPEG starts that many of its own.
OpenJpegTile *openjpeg_open_tile(const Codestream *stream, size_t number, size_t threads,
                                 Report *report);
// Fills `target` with the pixels of `area`, which is on the reference grid and inside the tile. It
// may be called again, unless the area was the whole tile.
bool openjpeg_decode(OpenJpegTile *tile, Area area, const PixelRecipe *recipe, const Image *target,
                     Report *report);
void openjpeg_close_tile(OpenJpegTile *tile);

// Returns the memory that decoding so many samples of a tile takes, as its whole or as a part.
size_t openjpeg_heap_bytes(const Codestream *stream, size_t samples, bool is_whole, size_t threads);
