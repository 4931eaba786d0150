// The sink for a cloud-optimised GeoTIFF. That has the smallest level's tiles first, which are made
// last, so tiles wait in a second temporary file.
#pragma once

#include "flow/tile_coder.h"
#include "outputs/files/destination.h"

// What it takes for the places and sizes of the tiles.
size_t cog_index_bytes(const TileGrid *grid);

// `file` is a checked destination. NULL on failure.
TileSink *cog_sink_open(const TileStyle *style, Destination *file, Report *report);
