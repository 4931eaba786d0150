#include "ops/tiling.h"

const char *const layout_names[] = {"files", "dzi", "iiif", "xyz", "cog", NULL};

TileGrid tile_grid_of(const Tiling *tiling, Shape shape) {
    TileGrid grid = {.tiling = tiling};
    size_t last_side = tiling->layout == LAYOUT_DZI ? 1 : tiling->tile;
    for (;; shape = halved_up(shape)) {
        grid.levels[grid.level_count++] = shape;
        grid.tile_count += tiles_along(tiling, shape.width) * tiles_along(tiling, shape.height);
        if (max_size(shape.width, shape.height) <= last_side)
            return grid;
    }
}

const char *layout_extension(TileLayout layout) {
    return layout == LAYOUT_DZI ? "dzi" : layout == LAYOUT_COG ? "tif" : "";
}
