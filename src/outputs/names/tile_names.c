#include "outputs/names/tile_names.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A bottom right tile that is a single pixel at two levels would have the same name at both.
static bool repeats_larger_level(size_t level, size_t region_width, size_t region_height) {
    return level > 0 && max_size(region_width, region_height) <= (size_t)1 << (level - 1);
}

static size_t iiif_names(const TileGrid *grid, TileAddress tile, const char *extension,
                         char names[MAX_TILE_NAMES][TILE_NAME_BYTES]) {
    Shape whole = grid->levels[0], level = grid->levels[tile.level];
    TileSpan across = tile_span(grid->tiling, tile.column, level.width),
             down = tile_span(grid->tiling, tile.row, level.height);
    size_t x = across.start << tile.level, y = down.start << tile.level, count = 0;
    size_t width = min_size(across.end << tile.level, whole.width) - x,
           height = min_size(down.end << tile.level, whole.height) - y;
    if (!tile.is_whole_level && !repeats_larger_level(tile.level, width, height))
        snprintf(names[count++], TILE_NAME_BYTES, "%zu,%zu,%zu,%zu/%zu,%zu/0/default.%s", x, y,
                 width, height, across.end - across.start, down.end - down.start, extension);
    if (tile.is_whole_level || tile.level + 1 == grid->level_count)
        snprintf(names[count++], TILE_NAME_BYTES, "full/%zu,%zu/0/default.%s", level.width,
                 level.height, extension);
    if (tile.is_whole_level || grid->level_count == 1)
        snprintf(names[count++], TILE_NAME_BYTES, "full/max/0/default.%s", extension);
    return count;
}

size_t tile_names(const TileGrid *grid, TileAddress tile, const char *extension,
                  char names[MAX_TILE_NAMES][TILE_NAME_BYTES]) {
    TileLayout layout = grid->tiling->layout;
    if (layout == LAYOUT_IIIF)
        return iiif_names(grid, tile, extension, names);
    snprintf(names[0], TILE_NAME_BYTES, "%zu/%zu%c%zu.%s", grid->level_count - 1 - tile.level,
             tile.column, layout == LAYOUT_DZI ? '_' : '/', tile.row, extension);
    return 1;
}

#define NUMBER "@(0|[1-9]*([0-9]))"
#define EXTENSION ".+([a-z])"

// Each layout has a pattern for all its files, and a pattern for one file that it always has. These
// are globs, not regular expressions, since regcomp crashes when memory is short.
static const char *const patterns[][2] = {
    [LAYOUT_DZI] = {"/" NUMBER "/" NUMBER "_" NUMBER EXTENSION, "/0/0_0.*"},
    [LAYOUT_IIIF] = {"/@(@(full|+([0-9,]))/@(max|+([0-9,]))/0/default" EXTENSION "|info.json)",
                     "/info.json"},
    [LAYOUT_XYZ] = {"/" NUMBER "/" NUMBER "/" NUMBER EXTENSION, "/0/0/0.*"},
};

// Level Z has at most 2^Z columns and rows. Adds the level of a name such as /Z/X/Y to the set.
static bool is_inside_its_level(const char *name, uint64_t *levels) {
    char *end = NULL;
    uint64_t level = strtoull(name + 1, &end, 10), column = strtoull(end + 1, &end, 10),
             row = strtoull(end + 1, &end, 10);
    *levels |= (uint64_t)1 << level % 64;
    return level < 64 && (column | row) >> level == 0;
}

static bool holds_only_tiles(FTS *walk, size_t root_length, TileLayout layout,
                             bool allows_foreign) {
    bool has_files = false, has_mark = false;
    uint64_t levels = 0;
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_D || entry->fts_info == FTS_DP)
            continue;
        const char *name = entry->fts_path + root_length;
        // File managers leave the first two wherever they have looked.
        if (strcmp(entry->fts_name, ".DS_Store") == 0 ||
            strcmp(entry->fts_name, "Thumbs.db") == 0 ||
            (allows_foreign && strcmp(name, "/vips-properties.xml") == 0))
            continue;
        if ((entry->fts_info != FTS_F && entry->fts_info != FTS_NSOK) ||
            fnmatch(patterns[layout][0], name, FNM_EXTMATCH) != 0 ||
            (layout != LAYOUT_IIIF && !is_inside_its_level(name, &levels)))
            return false;
        has_files = true;
        has_mark = has_mark || fnmatch(patterns[layout][1], name, 0) == 0;
    }
    bool has_every_level = (levels & (levels + 1)) == 0;
    // A walk that broke off has not seen everything.
    return errno == 0 && has_every_level && (has_mark || !has_files);
}

bool is_pyramid_folder(const char *folder, TileLayout layout, bool allows_foreign) {
    FTS *walk =
        fts_open((char *[]){(char *)folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
    if (!walk)
        return false;
    bool is_pyramid = holds_only_tiles(walk, strlen(folder), layout, allows_foreign);
    int error = errno;
    fts_close(walk);
    errno = error;
    return is_pyramid;
}
