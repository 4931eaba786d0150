// The sink for layouts that are a folder of tiles. It builds a hidden one, and renames that.
#pragma once

#include <limits.h>

#include "flow/tile_sink.h"
#include "run/store.h"

// The paths of one pyramid. Those that its layout lacks are empty.
typedef struct {
    char name[PATH_MAX]; // what the others start with
    char folder[PATH_MAX];
    char file[PATH_MAX]; // a descriptor beside the folder, or the one file of a cog
    char page[PATH_MAX];
} PyramidPaths;

// `file` and `page` are the checked destinations of those paths. NULL on failure.
TileSink *tile_folder_open(const TileGrid *grid, const char *extension, const PyramidPaths *paths,
                           Destination *file, Destination *page, Report *report);

// For something that lies where the tiles are to go. Fails unless it may be replaced.
bool check_earlier_pyramid(const char *folder, TileLayout layout, Report *report);
