// What the layouts that are folders call their tiles, and what tells such a folder from any other.
#pragma once

#include "ops/tiling.h"

enum {
    TILE_NAME_BYTES = 160,
    MAX_TILE_NAMES = 3,
};

// Writes the tile's paths below the pyramid's folder, and returns their number. There may be
// several, since IIIF clients ask for a whole image in several ways.
size_t tile_names(const TileGrid *grid, TileAddress tile, const char *extension,
                  char names[MAX_TILE_NAMES][TILE_NAME_BYTES]);

// Whether the folder holds a pyramid of this layout and nothing else, so that it may be removed.
// `allows_foreign` also accepts the file that libvips adds. Without the memory to tell, it returns
// false and errno is ENOMEM.
bool is_pyramid_folder(const char *folder, TileLayout layout, bool allows_foreign);
