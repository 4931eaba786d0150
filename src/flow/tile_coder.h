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
    bool is_second_format; // The tiles are IIIF's JPEG copies of those in another format.
    bool is_whole_level;   // The only tile is IIIF's full/max.
} TileStyle;

typedef struct {
    TileAddress address;
    Image pixels; // on the executor's device
} Tile;

typedef struct CodedTile CodedTile;

// Slots, and the tiles that are in them.
typedef struct {
    Slots slots;
    CodedTile *tiles;
    size_t count;
    bool gpu_encodes;
} Wave;

typedef struct {
    const TileStyle *style;
    Executor *exec;
    Wave wave;
    Wave spare;        // for tiles that the GPU's encoder declines, which come down as pixels
    size_t heap_bytes; // the most that it takes outside the arenas
} TileCoder;

// Takes its memory from the executor's arenas. Close it also after a failure.
TileCoder tile_coder_open(Executor *exec, const TileStyle *style, size_t max_at_once);

// Tiles take three steps, so that the host can do other work after the first, and the GPU during
// the last. Their pixels must stay until the second is over. The CPU does all in the first.
void tile_coder_begin(TileCoder *coder, const Tile *tiles, size_t count);
void tile_coder_end(TileCoder *coder);
void tile_coder_deliver(TileCoder *coder);

void tile_coder_close(TileCoder *coder);
