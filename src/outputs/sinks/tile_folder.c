// The sink for layouts that are a folder of tiles. It builds a hidden folder, and renames that.
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/memory_stream.h"
#include "outputs/files/finished.h"
#include "outputs/files/old_file.h"
#include "outputs/names/tile_names.h"
#include "outputs/pages/descriptors.h"
#include "outputs/sinks/input_sink.h"

enum {
    MAX_LOCK_WAIT_MS = 3000,
};

// The folder is the first destination, and the texts that describe it follow.
typedef struct {
    TileGrid grid;
    char name[PATH_MAX]; // The paths of the destinations start with this.
    Describer describers[3];
} TileFolder;

static Destination *folder_of_tiles(const InputSink *sink) {
    return sink->destinations.items;
}

static void add_text(InputSink *sink, const char *start, const char *ending, Describer describer,
                     bool is_named, const char *signature) {
    TileFolder *tiles = sink->state;
    Destination *destination =
        add_destination(sink, start, ending, is_named, counted_input(sink)->task.results.items);
    if (!destination)
        return;
    destination->signature = signature;
    tiles->describers[sink->destinations.count - 1] = describer;
    list_output(sink, tiles->grid.levels[0], NO_LEVEL);
}

// An earlier page would point at tiles that are gone, so it is written again unasked.
static bool has_earlier_page(const TileFolder *tiles) {
    TileLayout layout = tiles->grid.tiling->layout;
    char page[PATH_MAX + sizeof ".html"];
    snprintf(page, sizeof page, "%s.html", tiles->name);
    return old_file_contains(page, VIEWER_SIGNATURE) &&
           old_file_contains(page, viewer_layout_text(layout));
}

static void plan(InputSink *sink, Report *report) {
    const Tiling *tiling = &sink->run->job->declared.results.tiling;
    bool is_dzi = tiling->layout == LAYOUT_DZI;
    Result pyramid = pyramid_as_result(sink);
    char path[PATH_MAX];
    TileFolder *tiles = sink->state = array_of_zeros(1, sizeof *tiles, report);
    if (!tiles || !name_result(sink, &pyramid, layout_extension(tiling->layout), path))
        return;
    tiles->grid = tile_grid_of(tiling, pyramid.frame.whole);
    Resolution resolution = counted_input(sink)->task.tiled.resolution;
    tiles->grid.microns = resolution.is_measured ? MICRONS_IN_METRE / resolution.across : 0;
    memcpy(tiles->name, path, is_dzi ? (size_t)(path_suffix(path) - path) : strlen(path));
    if (!add_destination(sink, tiles->name, is_dzi ? "_files" : "", false, &pyramid))
        return;
    folder_of_tiles(sink)->is_folder = true;
    if (is_dzi)
        add_text(sink, path, "", write_dzi, sink->run->naming.is_named, DZI_SIGNATURE);
    else if (tiling->layout == LAYOUT_IIIF)
        add_text(sink, path, "/info.json", write_iiif_info, true, NULL);
    else
        list_output(sink, pyramid.frame.whole, NO_LEVEL);
    if (tiling->has_viewer || has_earlier_page(tiles))
        add_text(sink, tiles->name, ".html", write_viewer, false, VIEWER_SIGNATURE);
}

// Returns the text of the destination with this index, which the caller frees.
static Bytes text_for(const InputSink *sink, size_t index, Report *report) {
    const TileFolder *tiles = sink->state;
    MemoryStream memory;
    FILE *out = memory_stream_open(&memory);
    if (out)
        tiles->describers[index](out, &tiles->grid, path_name(tiles->name),
                                 counted_input(sink)->format->name);
    if (!memory_stream_close(out, &memory))
        fail_out_of_memory(report);
    return (Bytes){(uint8_t *)memory.bytes, memory.size};
}

static const char *path_of_tile(const InputSink *sink, TileAddress tile,
                                char path[PATH_MAX + TILE_NAME_BYTES]) {
    char names[MAX_TILE_NAMES][TILE_NAME_BYTES];
    tile_names(&((const TileFolder *)sink->state)->grid, tile, counted_input(sink)->format->name,
               names);
    snprintf(path, PATH_MAX + TILE_NAME_BYTES, "%s/%s", folder_of_tiles(sink)->path, names[0]);
    return path;
}

static bool is_finished(InputSink *sink) {
    bool is_same = true;
    for (size_t i = 1; i < sink->destinations.count && is_same; i++) {
        Report report = {0};
        FileBuffer file = {0};
        Bytes text = text_for(sink, i, &report);
        is_same = !failed(&report) && file_read(&file, sink->destinations.items[i].path, &report) &&
                  file.bytes.size == text.size &&
                  memcmp(file.bytes.data, text.data, text.size) == 0;
        file_release(&file);
        free((void *)text.data);
    }
    // The largest level's last tile shows the format and the pixels. The xyz layout has no
    // descriptor, so its size shows only in that no tile lies beyond that one.
    const Part *input = counted_input(sink);
    const Frame *last = NULL;
    for (size_t i = 0; i < input->task.results.count; i++) {
        const Result *result = &input->task.results.items[i];
        if (!result->frame.name.tile.level && !result->frame.name.tile.is_whole_level &&
            !result->format)
            last = &result->frame;
    }
    if (!is_same || !last)
        return false;
    char path[PATH_MAX + TILE_NAME_BYTES];
    const TileAddress beyond[] = {{.column = last->name.tile.column + 1},
                                  {.row = last->name.tile.row + 1},
                                  {.level = SIZE_MAX}};
    for (size_t i = 0; i < COUNT_OF(beyond) && job_layout(sink->run->job) == LAYOUT_XYZ; i++)
        if (access(path_of_tile(sink, beyond[i], path), F_OK) == 0)
            return false;
    return is_finished_image(path_of_tile(sink, last->name.tile, path), input->format,
                             &input->write, last);
}

// Runs that write pyramids into one folder take turns to look at it and to swap. Closing the
// descriptor ends the turn. They go on without one where the file system has no locks, or where
// another program holds the folder's lock for long, as `flock out ncvtool ...` does.
static int take_turn(const InputSink *sink, int kind_of_lock) {
    char parent[PATH_MAX];
    int descriptor =
        open(folder_of(folder_of_tiles(sink)->path, parent), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int ms = 0; descriptor >= 0 && flock(descriptor, kind_of_lock | LOCK_NB) != 0 &&
                     errno == EWOULDBLOCK && !sink->run->has_given_up_on_locks;
         ms++) {
        if (ms == MAX_LOCK_WAIT_MS)
            sink->run->has_given_up_on_locks = true;
        usleep(1000);
    }
    return descriptor;
}

static bool check_earlier_folder(const InputSink *sink, Report *report) {
    const char *folder = folder_of_tiles(sink)->path;
    const RunOutputs *run = sink->run;
    struct stat status;
    if (lstat(folder, &status) != 0)
        return true;
    errno = 0;
    if (S_ISDIR(status.st_mode) &&
        is_pyramid_folder(folder, job_layout(run->job),
                          run->naming.is_named || run->job->request.force))
        return true;
    return errno == ENOMEM
               ? fail_out_of_memory(report)
               : fail_at(
                     report, folder, 0,
                     "this is in the way, and is not a pyramid that ncvtool wrote in this layout; move it, or choose another -o");
}

static void check(InputSink *sink, Report *report) {
    int turn = take_turn(sink, LOCK_SH);
    if (check_earlier_folder(sink, report) && folder_of_tiles(sink)->exists)
        guard_allows_removing(&sink->run->store.guard, folder_of_tiles(sink)->path, report);
    if (turn >= 0)
        close(turn);
}

static void begin(InputSink *sink, Report *report) {
    Destination *folder = folder_of_tiles(sink);
    if (make_folders_for(folder->path, report) &&
        !temporary_create_folder(&folder->temporary, folder->path))
        fail_to_write(folder->path, report);
    int descriptor =
        failed(report) ? -1 : open(folder->temporary.path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    mark_as_result(descriptor, false, folder->geometry, (ArchiveOrigin){0});
    close(descriptor);
}

static void put_inside(const InputSink *sink, const char *name, const EncodedFile *file,
                       Report *report) {
    const Destination *folder = folder_of_tiles(sink);
    write_and_close(temporary_create_inside(&folder->temporary, name), file, folder->path, report);
}

static void put(Sink *base, size_t index, const Result *result, const EncodedFile *file,
                Report *report) {
    (void)index;
    const InputSink *sink = (const InputSink *)base;
    const Codec *format = result->format ? result->format : counted_input(sink)->format;
    char names[MAX_TILE_NAMES][TILE_NAME_BYTES];
    size_t count = tile_names(&((const TileFolder *)sink->state)->grid, result->frame.name.tile,
                              format->name, names);
    for (size_t i = 0; i < count; i++)
        put_inside(sink, names[i], file, report);
}

static void end(InputSink *sink, Report *report) {
    for (size_t i = 1; i < sink->destinations.count && !failed(report); i++) {
        Bytes text = text_for(sink, i, report);
        EncodedFile file = {.parts = &text, .part_count = 1};
        if (!failed(report) && ((const TileFolder *)sink->state)->describers[i] == write_iiif_info)
            put_inside(sink, "info.json", &file, report);
        else if (!failed(report))
            destination_write(&sink->destinations.items[i], &file, report);
        free((void *)text.data);
    }
    int turn = failed(report) ? -1 : take_turn(sink, LOCK_EX);
    // Hours may have passed since the first look.
    if (!failed(report) && check_earlier_folder(sink, report))
        destinations_commit(sink->destinations.items, sink->destinations.count, report);
    if (turn >= 0)
        close(turn);
}

const SinkKind tile_folder_sink = {.plan = plan,
                                   .is_finished = is_finished,
                                   .check = check,
                                   .begin = begin,
                                   .end = end,
                                   .put = put};
