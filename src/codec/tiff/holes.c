#include "codec/tiff/holes.h"

#include <tiff.h>

#include "codec/tiff/tags.h"

typedef struct {
    RawTag sizes;
    size_t width, height; // These are the sides of a tile.
    size_t across, count;
} TileList;

// The list is empty unless the directory has tiles.
static TileList tiles_of(Bytes file, const Outline *it) {
    TileList tiles = {
        .sizes = tiff_find_tag(file, it->offset, TIFFTAG_TILEBYTECOUNTS),
        .width = tiff_value_at(file, tiff_find_tag(file, it->offset, TIFFTAG_TILEWIDTH), 0),
        .height = tiff_value_at(file, tiff_find_tag(file, it->offset, TIFFTAG_TILELENGTH), 0)};
    if (!tiles.width || !tiles.height || max_size(tiles.width, tiles.height) > UINT32_MAX)
        return (TileList){0};
    tiles.across = divide_up(it->width, tiles.width);
    tiles.count =
        min_size(tiles.across * divide_up(it->height, tiles.height), tiff_value_count(tiles.sizes));
    return tiles;
}

static bool is_missing(Bytes file, const TileList *tiles, size_t index) {
    return index < tiles->count && !tiff_value_at(file, tiles->sizes, index);
}

// Returns the row or column of the level's tile that lies over the middle of a full-size tile.
static size_t tile_over(size_t index, size_t side, size_t full_side, size_t level_tile_side,
                        size_t level_side) {
    size_t middle = (index * side + min_size((index + 1) * side, full_side)) / 2;
    return middle * level_side / full_side / level_tile_side;
}

bool tiff_level_has_holes(Bytes file, const Outline *level, const Outline *full) {
    TileList own = tiles_of(file, level), below = tiles_of(file, full);
    bool lacks_any = false;
    for (size_t i = 0; i < own.count && !lacks_any; i++)
        lacks_any = is_missing(file, &own, i);
    for (size_t i = 0; lacks_any && i < below.count; i++) {
        size_t x = tile_over(i % below.across, below.width, full->width, own.width, level->width),
               y = tile_over(i / below.across, below.height, full->height, own.height,
                             level->height);
        if (is_missing(file, &own, y * own.across + x) && !is_missing(file, &below, i))
            return true;
    }
    return false;
}
