// Where the tiles of one pyramid go, whole or not at all.
#pragma once

#include "codec/codec.h"
#include "ops/tiling.h"

typedef struct TileSink TileSink;

// A sink's own type starts with this one.
struct TileSink {
    // From any thread, and in any order. Nobody may see the tile yet.
    void (*put)(TileSink *sink, TileAddress tile, const Codec *format, const EncodedFile *file,
                Report *report);
    // Makes the pyramid appear, unless the report has failed, and frees the sink either way.
    void (*close)(TileSink *sink, Report *report);
};
