// The sink for layouts that are a folder of tiles. It builds a hidden one, and renames that.
#pragma once

#include <limits.h>

#include "flow/tile_sink.h"
#include "outputs/files/destination.h"

enum {
    PYRAMID_FOLDER,
    PYRAMID_FILE, // This is a descriptor beside the folder, or the one file of a cog.
    PYRAMID_PAGE,
    PYRAMID_PLACES,
};

// Where one pyramid goes. The paths that its layout lacks are empty.
typedef struct {
    char name[PATH_MAX]; // The other paths start with this.
    char paths[PYRAMID_PLACES][PATH_MAX];
    Destination destinations[PYRAMID_PLACES];
    bool may_replace_foreign_tiles;
} PyramidPlaces;

// The destinations have been checked. Returns NULL on failure.
TileSink *tile_folder_open(const TileGrid *grid, const Codec *format, PyramidPlaces *places,
                           Report *report);

// Fails if something lies where the tiles are to go that may not be replaced.
bool check_earlier_pyramid(const PyramidPlaces *places, TileLayout layout, Report *report);

// Whether the pyramid that is there has this grid and this format.
bool tile_folder_is_finished(const TileGrid *grid, const Codec *format, Shape pixels,
                             bool has_palette, const PyramidPlaces *places);
