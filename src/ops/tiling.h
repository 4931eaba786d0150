// A pyramid cut into tiles: what is asked for, and which tiles that makes.
#pragma once

#include "codec/metadata.h"
#include "kernels/pyramid.h"
#include "ops/value.h"

typedef enum {
    LAYOUT_FILES, // Each level is one file, and there are no tiles.
    LAYOUT_DZI,
    LAYOUT_IIIF,
    LAYOUT_XYZ,
    LAYOUT_COG,
} TileLayout;

extern const char *const layout_names[];

typedef struct {
    TileLayout layout;
    size_t tile, overlap;
    Reduction reduction;
    bool chooses_filter;     // No filter was given, so classes go by FILTER_MODE.
    const Value *background; // It may be NULL.
    const char *iiif_base;   // It may be NULL.
    bool has_viewer;
} Tiling;

enum {
    MAX_LEVELS = 65, // A side is below 2^64, and each level halves it.
};

// Level 0 is the image itself, whatever the layout calls it.
typedef struct {
    const Tiling *tiling;
    Shape levels[MAX_LEVELS];
    size_t level_count, tile_count;
    double microns; // A sink sets this to the width of a pixel, where that is known.
} TileGrid;

typedef struct {
    size_t level, column, row;
    size_t plane;        // An OME-TIFF may have a tile for each band.
    bool is_whole_level; // IIIF's full/max is a whole level as one picture.
} TileAddress;

// The pixels from `start` up to `end` along one side.
typedef struct {
    size_t start, end;
} TileSpan;

TileGrid tile_grid_of(const Tiling *tiling, Shape shape);

static inline size_t tiles_along(const Tiling *tiling, size_t side) {
    return divide_up(side, tiling->tile);
}

static inline TileSpan tile_span(const Tiling *tiling, size_t index, size_t side) {
    size_t start = index * tiling->tile;
    return (TileSpan){start - min_size(start, tiling->overlap),
                      min_size(start + tiling->tile + tiling->overlap, side)};
}

// Returns the level that IIIF serves as full/max. The service must state a size limit that no tile
// exceeds, so this is the smallest level that is larger than a tile, if there is one.
static inline size_t iiif_max_level(const TileGrid *grid) {
    return grid->level_count - min_size(grid->level_count, 2);
}

// Whether such tiles are JPEG when the user chooses no format.
static inline bool tiles_suit_jpeg(Shape shape, const Metadata *metadata) {
    return shape.type == SAMPLE_U8 && !has_extra_channel(shape) && !metadata->is_categorical;
}

// Returns the extension that ends a pyramid's name, or "" where the name is a folder's.
const char *layout_extension(TileLayout layout);
