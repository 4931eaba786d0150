// The sink for a cloud-optimised GeoTIFF. That has the smallest level's tiles first, which are made
// last, so tiles wait in temporary files of their own, the spools.
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "codec/tiff/directory.h"
#include "outputs/files/finished.h"
#include "outputs/sinks/input_sink.h"

enum {
    MOVED_AT_ONCE = 256 << 10,
    TILES_PER_TASK = 16,
    // A file takes one writer at a time, so there are several.
    MAX_SPOOLS = 8,
    TILES_PER_SPOOL = 512,
};

// Tiles are numbered in the file's order.
typedef struct {
    TileGrid grid;
    Destination *file;
    Temporary spools[MAX_SPOOLS];
    atomic_size_t spooled_bytes[MAX_SPOOLS];
    size_t spool_count;
    size_t first_tiles[MAX_LEVELS];
    uint64_t *sizes, *spool_offsets, *file_offsets;
    atomic_int error;
} Cog;

static bool write_at(int descriptor, Bytes bytes, size_t offset) {
    return write_parts(descriptor, &(EncodedFile){.parts = &bytes, .part_count = 1}, (off_t)offset);
}

static void plan(InputSink *sink, Report *report) {
    Result pyramid = pyramid_as_result(sink);
    char path[PATH_MAX];
    Cog *cog = sink->state = array_of_zeros(1, sizeof *cog, report);
    if (!cog || !name_result(sink, &pyramid, layout_extension(LAYOUT_COG), path) ||
        !(cog->file = add_destination(sink, path, "", sink->run->naming.is_named)))
        return;
    list_output(sink, pyramid.frame.whole, NO_LEVEL);
    cog->grid = tile_grid_of(&sink->run->job->declared.results.tiling, pyramid.frame.whole);
    // Each tile has three numbers here, and two more in the directories.
    sink->heap_bytes = cog->grid.tile_count * 5 * sizeof(uint64_t);
}

static bool is_finished(InputSink *sink) {
    const Cog *cog = sink->state;
    return is_finished_cog(cog->file->path, &cog->grid,
                           &counted_input(sink)->task.results.items->frame);
}

static void put(Sink *sink, size_t index, const Result *result, const EncodedFile *file,
                Report *report) {
    (void)index;
    Cog *cog = ((InputSink *)sink)->state;
    const TileGrid *grid = &cog->grid;
    TileAddress tile = result->frame.name.tile;
    size_t number = cog->first_tiles[tile.level] +
                    tile.row * tiles_along(grid->tiling, grid->levels[tile.level].width) +
                    tile.column;
    cog->sizes[number] = encoded_size(file);
    size_t spool = number % cog->spool_count;
    cog->spool_offsets[number] = atomic_fetch_add(&cog->spooled_bytes[spool], cog->sizes[number]);
    if (!write_parts(cog->spools[spool].descriptor, file, (off_t)cog->spool_offsets[number]))
        fail_to_write(cog->file->path, report);
}

// Neighbours go out in one write, since each write waits for the file's lock.
static void move_tiles(void *context, size_t task, size_t worker) {
    (void)worker;
    Cog *cog = context;
    uint8_t buffer[MOVED_AT_ONCE];
    size_t first = task * TILES_PER_TASK,
           end = min_size(first + TILES_PER_TASK, cog->grid.tile_count);
    size_t offset = cog->file_offsets[first], held = 0;
    for (size_t i = first; i < end; i++)
        for (size_t done = 0; done < cog->sizes[i] && !cog->error;) {
            ssize_t got = pread(cog->spools[i % cog->spool_count].descriptor, buffer + held,
                                min_size(cog->sizes[i] - done, sizeof buffer - held),
                                (off_t)(cog->spool_offsets[i] + done));
            if (got <= 0) {
                cog->error = got ? errno : EIO;
                return;
            }
            done += (size_t)got;
            held += (size_t)got;
            if (held < sizeof buffer && (i + 1 < end || done < cog->sizes[i]))
                continue;
            if (!write_at(cog->file->temporary.descriptor, (Bytes){buffer, held}, offset))
                cog->error = errno;
            offset += held;
            held = 0;
        }
}

static void assemble(Cog *cog, const Part *input, Report *report) {
    const TileGrid *grid = &cog->grid;
    TiffImage images[MAX_LEVELS];
    for (size_t level = 0; level < grid->level_count; level++) {
        size_t first = cog->first_tiles[level],
               end = level ? cog->first_tiles[level - 1] : grid->tile_count;
        images[level] = (TiffImage){.shape = grid->levels[level],
                                    .tile = grid->tiling->tile,
                                    .chunk_height = 0,
                                    .chunk_count = end - first,
                                    .sizes = cog->sizes + first};
    }
    Bytes directories = tiff_write_directories(images, grid->level_count, &input->flow->write,
                                               &input->task.results.items->frame.metadata, report);
    for (size_t i = 0, offset = directories.size; i < grid->tile_count; offset += cog->sizes[i++])
        cog->file_offsets[i] = offset;
    if (!failed(report) && write_at(cog->file->temporary.descriptor, directories, 0))
        thread_pool_run(input->threads, divide_up(grid->tile_count, TILES_PER_TASK), move_tiles,
                        cog);
    else
        cog->error = errno;
    free((void *)directories.data);
    errno = cog->error;
    if (cog->error)
        fail_to_write(cog->file->path, report);
    if (!failed(report))
        destination_end(cog->file, report);
}

// Freeing a file's pages takes a while, so the threads share the spools.
static void discard_spool(void *context, size_t index, size_t worker) {
    (void)worker;
    temporary_discard(&((Cog *)context)->spools[index]);
}

static void end(InputSink *sink, Report *report) {
    Cog *cog = sink->state;
    if (!failed(report))
        assemble(cog, counted_input(sink), report);
    if (!failed(report))
        destinations_commit(cog->file, 1, report);
    thread_pool_run(counted_input(sink)->threads, cog->spool_count, discard_spool, cog);
    free(cog->sizes);
}

static void begin(InputSink *sink, Report *report) {
    Cog *cog = sink->state;
    const TileGrid *grid = &cog->grid;
    if (!(cog->sizes = array_of_zeros(3 * grid->tile_count, sizeof(uint64_t), report)))
        return;
    cog->spool_offsets = cog->sizes + grid->tile_count;
    cog->file_offsets = cog->spool_offsets + grid->tile_count;
    for (size_t level = grid->level_count - 1; level > 0; level--) {
        Shape shape = grid->levels[level];
        cog->first_tiles[level - 1] =
            cog->first_tiles[level] +
            tiles_along(grid->tiling, shape.width) * tiles_along(grid->tiling, shape.height);
    }
    cog->spool_count = min_size(divide_up(grid->tile_count, TILES_PER_SPOOL), MAX_SPOOLS);
    destination_begin(cog->file, report);
    for (size_t i = 0; i < cog->spool_count && !failed(report); i++) {
        cog->spools[i].owner = sink->run->store.temporaries;
        if (!temporary_create(&cog->spools[i], cog->file->path))
            fail_to_write(cog->file->path, report);
    }
}

const SinkKind cog_sink = {
    .plan = plan, .is_finished = is_finished, .begin = begin, .end = end, .put = put};
