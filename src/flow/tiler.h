// An image to tiles, from top to bottom. Each level keeps only the rows that a tile or the next
// level still needs, so memory follows the width.
#pragma once

#include "flow/strips.h"
#include "flow/tile_coder.h"

typedef struct {
    TileStyle style;
    const Piece *piece; // its chain comes first
    NoData nodata;      // of the chain's result
    bool has_palette;
    StripObserver observer;
} TileJob;

Needs tiler_count(const TileJob *job, bool on_gpu);
void tiler_run(const TileJob *job, Arenas arenas);
