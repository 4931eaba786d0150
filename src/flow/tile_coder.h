// Tiles to a sink: on every thread, or on the GPU some hundreds in a launch.
#pragma once

#include "flow/piece.h"
#include "flow/slots.h"
#include "flow/tile_sink.h"
#include "image/sample_bits.h"

typedef struct {
    const Flow *flow;
    const TileGrid *grid;
    const Codec *format; // NULL for the chunks of a TIFF
    Metadata metadata;
    PixelValue padding;
    TileSink *sink;
} TileStyle;

typedef struct {
    TileAddress address;
    Image pixels; // on the executor's device
} Tile;

typedef struct CodedTile CodedTile;

typedef struct {
    const TileStyle *style;
    Executor *exec;
    Slots slots;
    CodedTile *coded;  // one for each slot
    size_t heap_bytes; // the most that it takes outside the arenas
} TileCoder;

// Takes its memory from the executor's arenas. Close it also after a failure.
TileCoder tile_coder_open(Executor *exec, const TileStyle *style);
void tile_coder_write(TileCoder *coder, const Tile *tiles, size_t count);
void tile_coder_close(TileCoder *coder);
