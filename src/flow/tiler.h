// An image to tiles, from top to bottom. Each level keeps only the rows that a tile or the next
// level still needs, so memory follows the width.
#pragma once

#include "flow/tile_coder.h"

typedef struct {
    TileStyle style;
    const Source *source;
    size_t strip_rows; // 0 suits the width
    Report *report;
    StageClock *clock;
    // Called after each strip, with the share of the image that is done.
    void (*advance)(void *context, double share);
    void *context;
} TileJob;

Needs tiler_count(const TileJob *job, bool on_gpu);
void tiler_run(const TileJob *job, Arenas arenas);
