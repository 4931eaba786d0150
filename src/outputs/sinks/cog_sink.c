// The sink for a cloud-optimised GeoTIFF or an OME-TIFF. Either has the smallest level's tiles
// first, which are made last, so tiles wait in temporary files of their own, the spools.
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "codec/tiff/chunk.h"
#include "codec/tiff/directory.h"
#include "codec/tiff/write_ome.h"
#include "outputs/files/finished.h"
#include "outputs/sinks/sidecar_files.h"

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
    size_t planes, tile_count; // The file has each tile of the grid once for each plane.
    Destination *file;
    Temporary spools[MAX_SPOOLS];
    atomic_size_t spooled_bytes[MAX_SPOOLS];
    size_t spool_count;
    size_t first_tiles[MAX_LEVELS];
    uint64_t *sizes, *mask_sizes, *spool_offsets, *file_offsets;
    atomic_int error;
} Cog;

static bool write_at(int descriptor, Bytes bytes, size_t offset) {
    return write_parts(descriptor, &(EncodedFile){.parts = &bytes, .part_count = 1}, (off_t)offset);
}

static size_t tiles_in_level(const TileGrid *grid, size_t level) {
    return tiles_along(grid->tiling, grid->levels[level].width) *
           tiles_along(grid->tiling, grid->levels[level].height);
}

// Planes are stored from the last to the first, as levels are.
static size_t first_tile_of(const Cog *cog, size_t level, size_t plane) {
    return cog->first_tiles[level] + (cog->planes - 1 - plane) * tiles_in_level(&cog->grid, level);
}

// Returns the bytes of a tile and its mask, with their leaders and trailers.
static size_t stored_bytes(const Cog *cog, size_t number) {
    return tiff_stored_bytes(cog->sizes[number], cog->mask_sizes[number], true);
}

// The tiles may have gained a mask, which the file then has.
static Result cog_as_result(const InputSink *sink) {
    Result cog = pyramid_as_result(sink);
    const Task *task = &counted_input(sink)->task;
    if (task->tiled.planes > 1)
        cog.frame.metadata.roles = task->tiled.roles;
    else
        cog.frame.whole.channels = cog.frame.pixels.shape.channels;
    return cog;
}

static void plan(InputSink *sink, Report *report) {
    Result pyramid = cog_as_result(sink);
    char path[PATH_MAX];
    const Part *input = counted_input(sink);
    Metadata meaning = pyramid.frame.metadata;
    meaning.roles = input->task.tiled.roles;
    Cog *cog = sink->state = array_of_zeros(1, sizeof *cog, report);
    if (!cog ||
        (input->task.tiled.planes &&
         !ome_can_hold(&input->write, input->task.tiled.shape, &meaning, report)) ||
        !name_result(sink, &pyramid, layout_extension(LAYOUT_COG), path) ||
        !add_destination(sink, path, "", sink->run->naming.is_named,
                         counted_input(sink)->task.results.items))
        return;
    list_output(sink, pyramid.frame.whole, NO_LEVEL);
    cog->grid = tile_grid_of(&sink->run->job->declared.results.tiling, pyramid.frame.whole);
    cog->planes = max_size(input->task.tiled.planes, 1);
    cog->tile_count = cog->grid.tile_count * cog->planes;
    // Each tile has four numbers here, and up to four more in the directories.
    sink->heap_bytes =
        cog->tile_count * 8 * sizeof(uint64_t) +
        cog->grid.level_count * cog->planes *
            tiff_metadata_bytes(&(Metadata){.palette = pyramid.frame.metadata.palette},
                                pyramid.frame.whole) +
        tiff_metadata_bytes(&pyramid.frame.metadata, pyramid.frame.whole);
    plan_sidecars(sink, 0, &pyramid.frame, &tiff_tile_codec, report);
    cog->file = sink->destinations.items;
}

static bool is_finished(InputSink *sink) {
    const Cog *cog = sink->state;
    Frame frame = cog_as_result(sink).frame;
    return is_finished_cog(cog->file->path, &cog->grid, &counted_input(sink)->write, &frame) &&
           sidecars_are_finished(sink, 0, &frame);
}

typedef struct {
    uint32_t leader;
    uint8_t trailer[TILE_FRAME_BYTES];
} TileFrame;

// Lists the chunk's parts from `next` on, between those of `frame`, and returns the list's end.
static Bytes *list_framed(Bytes *next, const EncodedFile *chunk, TileFrame *frame) {
    *frame = (TileFrame){.leader = (uint32_t)encoded_size(chunk)};
    *next++ = (Bytes){(const uint8_t *)&frame->leader, TILE_FRAME_BYTES};
    for (const Bytes *part = chunk->parts; part < chunk->parts + chunk->part_count; part++) {
        size_t count = min_size(part->size, TILE_FRAME_BYTES), kept = TILE_FRAME_BYTES - count;
        if (!count)
            continue;
        memmove(frame->trailer, frame->trailer + count, kept);
        memcpy(frame->trailer + kept, part->data + part->size - count, count);
        *next++ = *part;
    }
    *next++ = (Bytes){frame->trailer, TILE_FRAME_BYTES};
    return next;
}

static void put(Sink *sink, size_t index, const Result *result, const EncodedFile *file,
                Report *report) {
    (void)index;
    Cog *cog = ((InputSink *)sink)->state;
    const TileGrid *grid = &cog->grid;
    TileAddress tile = result->frame.name.tile;
    size_t number = first_tile_of(cog, tile.level, tile.plane) +
                    tile.row * tiles_along(grid->tiling, grid->levels[tile.level].width) +
                    tile.column;
    TiffChunk chunk = tiff_split_chunk(file, &counted_input((InputSink *)sink)->write,
                                       result->frame.pixels.shape, result->frame.metadata.roles);
    cog->sizes[number] = encoded_size(&chunk.samples);
    cog->mask_sizes[number] = encoded_size(&chunk.mask);
    TileFrame frames[2];
    Bytes *parts = array_of_zeros(file->part_count + 2 * COUNT_OF(frames), sizeof *parts, report);
    if (!parts)
        return;
    Bytes *end = list_framed(parts, &chunk.samples, &frames[0]);
    if (chunk.mask.part_count)
        end = list_framed(end, &chunk.mask, &frames[1]);
    size_t spool = number % cog->spool_count;
    cog->spool_offsets[number] =
        atomic_fetch_add(&cog->spooled_bytes[spool], stored_bytes(cog, number));
    if (!write_parts(cog->spools[spool].descriptor,
                     &(EncodedFile){.parts = parts, .part_count = (size_t)(end - parts)},
                     (off_t)cog->spool_offsets[number]))
        fail_to_write(cog->file->path, report);
    free(parts);
}

// Neighbours go out in one write, since each write waits for the file's lock.
static void move_tiles(void *context, size_t task, size_t worker) {
    (void)worker;
    Cog *cog = context;
    uint8_t buffer[MOVED_AT_ONCE];
    size_t first = task * TILES_PER_TASK, end = min_size(first + TILES_PER_TASK, cog->tile_count);
    size_t offset = cog->file_offsets[first], held = 0;
    for (size_t i = first; i < end; i++)
        for (size_t done = 0, size = stored_bytes(cog, i); done < size && !cog->error;) {
            ssize_t got = pread(cog->spools[i % cog->spool_count].descriptor, buffer + held,
                                min_size(size - done, sizeof buffer - held),
                                (off_t)(cog->spool_offsets[i] + done));
            if (got <= 0) {
                cog->error = got ? errno : EIO;
                return;
            }
            done += (size_t)got;
            held += (size_t)got;
            if (held < sizeof buffer && (i + 1 < end || done < size))
                continue;
            if (!write_at(cog->file->temporary.descriptor, (Bytes){buffer, held}, offset))
                cog->error = errno;
            offset += held;
            held = 0;
        }
}

static Bytes write_directories(const Cog *cog, const Part *input, Report *report) {
    const TileGrid *grid = &cog->grid;
    const Frame *tile = &input->task.results.items->frame;
    size_t count = grid->level_count * cog->planes;
    TiffImage *images = array_of_zeros(count, sizeof *images, report);
    if (!images)
        return (Bytes){0};
    for (size_t i = 0; i < count; i++) {
        size_t level = i / cog->planes, first = first_tile_of(cog, level, i % cog->planes);
        images[i] = (TiffImage){.shape = grid->levels[level],
                                .tile = grid->tiling->tile,
                                .chunk_count = tiles_in_level(grid, level),
                                .sizes = cog->sizes + first,
                                .mask_sizes = cog->mask_sizes + first};
        images[i].shape.channels /= cog->planes;
    }
    Bytes directories = tiff_write_directories(images, count, input->task.tiled.planes,
                                               &input->write, &tile->metadata, report);
    free(images);
    return directories;
}

static void assemble(Cog *cog, const Part *input, Report *report) {
    Bytes directories = write_directories(cog, input, report);
    for (size_t i = 0, offset = directories.size; i < cog->tile_count;
         offset += stored_bytes(cog, i++))
        cog->file_offsets[i] = offset;
    if (!failed(report) && write_at(cog->file->temporary.descriptor, directories, 0))
        thread_pool_run(input->threads, divide_up(cog->tile_count, TILES_PER_TASK), move_tiles,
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
    Frame frame = cog_as_result(sink).frame;
    write_sidecars(sink, 0, &frame, report);
    if (!failed(report))
        destinations_commit(sink->destinations.items, sink->destinations.count, report);
    thread_pool_run(counted_input(sink)->threads, cog->spool_count, discard_spool, cog);
    free(cog->sizes);
}

static void begin(InputSink *sink, Report *report) {
    Cog *cog = sink->state;
    const TileGrid *grid = &cog->grid;
    if (!(cog->sizes = array_of_zeros(4 * cog->tile_count, sizeof(uint64_t), report)))
        return;
    cog->mask_sizes = cog->sizes + cog->tile_count;
    cog->spool_offsets = cog->mask_sizes + cog->tile_count;
    cog->file_offsets = cog->spool_offsets + cog->tile_count;
    for (size_t level = grid->level_count - 1; level > 0; level--)
        cog->first_tiles[level - 1] =
            cog->first_tiles[level] + cog->planes * tiles_in_level(grid, level);
    cog->spool_count = min_size(divide_up(cog->tile_count, TILES_PER_SPOOL), MAX_SPOOLS);
    destination_begin(cog->file, report);
    for (size_t i = 0; i < cog->spool_count && !failed(report); i++) {
        cog->spools[i].owner = sink->run->store.temporaries;
        if (!temporary_create(&cog->spools[i], cog->file->path))
            fail_to_write(cog->file->path, report);
    }
}

const SinkKind cog_sink = {
    .plan = plan, .is_finished = is_finished, .begin = begin, .end = end, .put = put};
