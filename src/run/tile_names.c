#include "run/tile_names.h"

#include <fts.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

static size_t iiif_names(const TileGrid *grid, TileAddress tile, const char *extension,
                         char names[MOST_TILE_NAMES][TILE_NAME_BYTES]) {
    Shape whole = grid->levels[0], level = grid->levels[tile.level];
    TileSpan across = tile_span(grid->tiling, tile.column, level.width),
             down = tile_span(grid->tiling, tile.row, level.height);
    size_t x = across.start << tile.level, y = down.start << tile.level;
    size_t width = across.end - across.start, height = down.end - down.start, count = 1;
    snprintf(names[0], TILE_NAME_BYTES, "%zu,%zu,%zu,%zu/%zu,%zu/0/default.%s", x, y,
             min_size(across.end << tile.level, whole.width) - x,
             min_size(down.end << tile.level, whole.height) - y, width, height, extension);
    if (tile.level + 1 == grid->level_count)
        snprintf(names[count++], TILE_NAME_BYTES, "full/%zu,%zu/0/default.%s", width, height,
                 extension);
    if (grid->level_count == 1)
        snprintf(names[count++], TILE_NAME_BYTES, "full/max/0/default.%s", extension);
    return count;
}

size_t tile_names(const TileGrid *grid, TileAddress tile, const char *extension,
                  char names[MOST_TILE_NAMES][TILE_NAME_BYTES]) {
    TileLayout layout = grid->tiling->layout;
    if (layout == LAYOUT_IIIF)
        return iiif_names(grid, tile, extension, names);
    snprintf(names[0], TILE_NAME_BYTES, "%zu/%zu%c%zu.%s", grid->level_count - 1 - tile.level,
             tile.column, layout == LAYOUT_DZI ? '_' : '/', tile.row, extension);
    return 1;
}

// For each layout: the files that it has, with those that libvips adds, and one that it always has.
static const char *const patterns[][2] = {
    [LAYOUT_DZI] = {"^/([0-9]+/[0-9]+_[0-9]+\\.[a-z]+|vips-properties\\.xml)$", "^/0/0_0\\."},
    [LAYOUT_IIIF] = {"^/((full|[0-9,]+)/(max|[0-9,]+)/0/default\\.[a-z]+|info\\.json)$",
                     "^/info\\.json$"},
    [LAYOUT_XYZ] = {"^/[0-9]+/[0-9]+/[0-9]+\\.[a-z]+$", "^/0/0/0\\."},
};

static bool holds_only(FTS *walk, size_t root_length, const regex_t *any, const regex_t *always) {
    bool has_files = false, has_mark = false;
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
            continue;
        const char *name = entry->fts_path + root_length;
        // File managers leave these wherever they have looked.
        if (strcmp(entry->fts_name, ".DS_Store") == 0 || strcmp(entry->fts_name, "Thumbs.db") == 0)
            continue;
        if ((entry->fts_info != FTS_F && entry->fts_info != FTS_NSOK) ||
            regexec(any, name, 0, NULL, 0) != 0)
            return false;
        has_files = true;
        has_mark = has_mark || regexec(always, name, 0, NULL, 0) == 0;
    }
    return has_mark || !has_files;
}

bool is_pyramid_folder(const char *folder, TileLayout layout) {
    regex_t any, always;
    if (regcomp(&any, patterns[layout][0], REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool is_pyramid = false;
    if (regcomp(&always, patterns[layout][1], REG_EXTENDED | REG_NOSUB) == 0) {
        FTS *walk = fts_open((char *[]){(char *)folder, NULL},
                             FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
        is_pyramid = walk && holds_only(walk, strlen(folder), &any, &always);
        if (walk)
            fts_close(walk);
        regfree(&always);
    }
    regfree(&any);
    return is_pyramid;
}
