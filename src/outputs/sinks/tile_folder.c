#include "outputs/sinks/tile_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory_stream.h"
#include "base/paths.h"
#include "outputs/files/finished.h"
#include "outputs/names/tile_names.h"
#include "outputs/pages/descriptors.h"

typedef struct {
    TileSink sink;
    const TileGrid *grid;
    const Codec *format;
    PyramidPlaces *places;
} TileFolder;

static void put_inside(const TileFolder *tiles, const char *name, const EncodedFile *file,
                       Report *report) {
    const Destination *folder = &tiles->places->destinations[PYRAMID_FOLDER];
    write_and_close(temporary_create_inside(&folder->temporary, name), file, folder->path, report);
}

static void put(TileSink *sink, TileAddress tile, const Codec *format, const EncodedFile *file,
                Report *report) {
    const TileFolder *tiles = (const TileFolder *)sink;
    char names[MAX_TILE_NAMES][TILE_NAME_BYTES];
    for (size_t i = 0, count = tile_names(tiles->grid, tile, format->name, names); i < count; i++)
        put_inside(tiles, names[i], file, report);
}

// Returns the text that goes to this place, which the caller frees. It is empty if there is none.
static Bytes text_for(const TileGrid *grid, const Codec *format, const PyramidPlaces *places,
                      size_t place, Report *report) {
    if (!*places->paths[place] || (place == PYRAMID_FOLDER && grid->tiling->layout != LAYOUT_IIIF))
        return (Bytes){0};
    static const Describer describers[] = {[PYRAMID_FOLDER] = write_iiif_info,
                                           [PYRAMID_FILE] = write_dzi,
                                           [PYRAMID_PAGE] = write_viewer};
    MemoryStream memory;
    FILE *out = memory_stream_open(&memory);
    if (out)
        describers[place](out, grid, path_name(places->name), format->name);
    if (!memory_stream_close(out, &memory))
        fail_out_of_memory(report);
    return (Bytes){(uint8_t *)memory.bytes, memory.size};
}

static bool file_has_text(const char *path, Bytes text) {
    FileBuffer file = {0};
    bool is_equal = file_read(&file, path, &(Report){0}) && file.bytes.size == text.size &&
                    memcmp(file.bytes.data, text.data, text.size) == 0;
    file_release(&file);
    return is_equal;
}

static const char *path_of_tile(const TileGrid *grid, const Codec *format, const char *folder,
                                TileAddress tile, char path[PATH_MAX + TILE_NAME_BYTES]) {
    char names[MAX_TILE_NAMES][TILE_NAME_BYTES];
    tile_names(grid, tile, format->name, names);
    snprintf(path, PATH_MAX + TILE_NAME_BYTES, "%s/%s", folder, names[0]);
    return path;
}

bool tile_folder_is_finished(const TileGrid *grid, const Codec *format, Shape pixels,
                             bool has_palette, const PyramidPlaces *places) {
    const char *folder = places->paths[PYRAMID_FOLDER];
    char path[PATH_MAX + TILE_NAME_BYTES];
    bool is_finished = true;
    snprintf(path, sizeof path, "%s/info.json", folder);
    for (size_t place = 0; place < PYRAMID_PLACES && is_finished; place++) {
        Report report = {0};
        Bytes text = text_for(grid, format, places, place, &report);
        is_finished = !failed(&report) &&
                      (!text.size ||
                       file_has_text(place == PYRAMID_FOLDER ? path : places->paths[place], text));
        free((void *)text.data);
    }
    // The xyz layout has no descriptor, so the last tile and the lack of any beyond it tell.
    const Tiling *tiling = grid->tiling;
    Shape base = grid->levels[0];
    size_t column = tiles_along(tiling, base.width) - 1, row = tiles_along(tiling, base.height) - 1;
    TileSpan across = tile_span(tiling, column, base.width),
             down = tile_span(tiling, row, base.height);
    PlannedImage last = {.format = format,
                         .shape = pads_tiles(tiling) ? resized(pixels, tiling->tile, tiling->tile)
                                                     : resized(pixels, across.end - across.start,
                                                               down.end - down.start),
                         .has_palette = has_palette};
    const TileAddress beyond[] = {{.column = column + 1}, {.row = row + 1}, {.level = SIZE_MAX}};
    for (size_t i = 0; i < COUNT_OF(beyond) && tiling->layout == LAYOUT_XYZ; i++)
        is_finished &= access(path_of_tile(grid, format, folder, beyond[i], path), F_OK) != 0;
    return is_finished &&
           is_finished_image(path_of_tile(grid, format, folder,
                                          (TileAddress){.column = column, .row = row}, path),
                             last);
}

// Runs that write pyramids into one folder take turns to look at it and to swap. Closing the
// descriptor ends the turn. Where the file system has no locks, they go on without.
static int take_turn(const char *pyramid, int kind_of_lock) {
    char parent[PATH_MAX];
    int descriptor = open(folder_of(pyramid, parent), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor >= 0)
        flock(descriptor, kind_of_lock);
    return descriptor;
}

static bool check_in_turn(const PyramidPlaces *places, TileLayout layout, Report *report) {
    const char *folder = places->paths[PYRAMID_FOLDER];
    struct stat status;
    if (lstat(folder, &status) != 0)
        return true;
    errno = 0;
    if (S_ISDIR(status.st_mode) &&
        is_pyramid_folder(folder, layout, places->may_replace_foreign_tiles))
        return true;
    return errno == ENOMEM
               ? fail_out_of_memory(report)
               : fail_at(
                     report, folder, 0,
                     "is in the way, and is not a pyramid that ncvtool wrote in this layout; move it, or choose another -o");
}

bool check_earlier_pyramid(const PyramidPlaces *places, TileLayout layout, Report *report) {
    int turn = take_turn(places->paths[PYRAMID_FOLDER], LOCK_SH);
    check_in_turn(places, layout, report);
    if (turn >= 0)
        close(turn);
    return !failed(report);
}

static void close_folder(TileSink *sink, Report *report) {
    TileFolder *tiles = (TileFolder *)sink;
    PyramidPlaces *places = tiles->places;
    for (size_t place = 0; place < PYRAMID_PLACES && !failed(report); place++) {
        Bytes text = text_for(tiles->grid, tiles->format, places, place, report);
        EncodedFile file = {.parts = &text, .part_count = 1};
        if (text.size && !failed(report) && place == PYRAMID_FOLDER)
            put_inside(tiles, "info.json", &file, report);
        else if (text.size && !failed(report))
            destination_write(&places->destinations[place], &file, report);
        free((void *)text.data);
    }
    int turn = failed(report) ? -1 : take_turn(places->paths[PYRAMID_FOLDER], LOCK_EX);
    // Hours may have passed since the first look.
    if (!failed(report) && check_in_turn(places, tiles->grid->tiling->layout, report))
        destinations_commit(places->destinations, PYRAMID_PLACES, report);
    if (turn >= 0)
        close(turn);
    for (size_t place = 0; place < PYRAMID_PLACES; place++)
        destination_discard(&places->destinations[place]);
    free(tiles);
}

TileSink *tile_folder_open(const TileGrid *grid, const Codec *format, PyramidPlaces *places,
                           Report *report) {
    TileFolder *tiles = array_of_zeros(1, sizeof *tiles, report);
    if (!tiles)
        return NULL;
    *tiles = (TileFolder){.sink = {.put = put, .close = close_folder},
                          .grid = grid,
                          .format = format,
                          .places = places};
    Destination *folder = &places->destinations[PYRAMID_FOLDER];
    *folder = (Destination){.path = places->paths[PYRAMID_FOLDER], .is_folder = true};
    if (make_folders_for(folder->path, report) &&
        !temporary_create_folder(&folder->temporary, folder->path))
        fail_to_write(folder->path, report);
    return &tiles->sink;
}
