#include "codec/jpeg2000/read.h"

#include <stdatomic.h>

#include "codec/regions.h"

enum {
    // A file of one tile is read in strips if it has this many samples. Each call of OpenJPEG then
    // decodes a window of up to so many, which is made of square cells.
    WINDOW_SAMPLES = 8 << 20,
    CELL_SIDE = 256,
    // Starting OpenJPEG's own threads pays for a tile of this many samples.
    MIN_SHARED_SAMPLES = 1 << 20,
};

typedef struct {
    StripReader reader;
    const Jpeg2000File *file;
    size_t threads;
    OpenJpegTile *only_tile; // It stays open from one window to the next.

    // These describe the strip in hand. Its area is on the reference grid.
    const Image *strip;
    Area area;
    size_t first_column, first_row, columns, threads_per_tile;
    atomic_bool has_failed;
    Report reports[]; // Each thread has one.
} Reader;

static Size tile_size(const Codestream *stream) {
    return (Size){.width = (size_t)(stream->first_tile.right - stream->first_tile.left),
                  .height = (size_t)(stream->first_tile.bottom - stream->first_tile.top)};
}

static size_t tile_count(const Codestream *stream) {
    return stream->tiles_across * stream->tiles_down;
}

static size_t samples_in_a_tile(const Codestream *stream) {
    Size tile = tile_size(stream);
    return saturating_product(min_size(tile.width, stream->shape.width) *
                                  min_size(tile.height, stream->shape.height),
                              stream->shape.channels);
}

static size_t whole_tile_bytes(const Codestream *stream) {
    return openjpeg_heap_bytes(stream, samples_in_a_tile(stream), true, 1) + sizeof(Report);
}

void jpeg2000_count_decoding(Source *source) {
    const Codestream *stream = &PARSED(source, const Jpeg2000File)->stream;
    source->heap_bytes += whole_tile_bytes(stream) + stream->part_count * sizeof *stream->parts;
    if (tile_count(stream) > 1) {
        source->helper_bytes = whole_tile_bytes(stream);
        source->max_helpers = tile_count(stream) - 1;
    } else if (samples_in_a_tile(stream) >= MIN_SHARED_SAMPLES) {
        source->helper_bytes =
            openjpeg_heap_bytes(stream, 0, true, 2) - openjpeg_heap_bytes(stream, 0, true, 1);
        source->max_helpers = SIZE_MAX;
    }
}

StripPlan jpeg2000_plan_strips(const Source *source, size_t threads) {
    const Codestream *stream = &PARSED(source, const Jpeg2000File)->stream;
    size_t index_bytes = stream->part_count * sizeof *stream->parts;
    if (tile_count(stream) == 1)
        return samples_in_a_tile(stream) <= WINDOW_SAMPLES
                   ? (StripPlan){0}
                   : (StripPlan){.rows = CELL_SIDE,
                                 .cell_width = CELL_SIDE,
                                 .heap_bytes =
                                     openjpeg_heap_bytes(stream, WINDOW_SAMPLES, false, threads)};
    // Cells and strips start at the image's corner, so the tiles have to start there too.
    if (stream->first_tile.left != stream->image.left ||
        stream->first_tile.top != stream->image.top)
        return (StripPlan){0};
    return (StripPlan){.rows = min_size(tile_size(stream).height, stream->shape.height),
                       .cell_width = min_size(tile_size(stream).width, stream->shape.width),
                       .heap_bytes = index_bytes + min_size(threads, tile_count(stream)) *
                                                       whole_tile_bytes(stream)};
}

static bool decode_area(const Reader *reader, OpenJpegTile *tile, Area area, Report *report) {
    Shape shape = shape_of_area(reader->strip->shape, area);
    Image window = image_window(reader->strip, (size_t)(area.left - reader->area.left),
                                (size_t)(area.top - reader->area.top), shape.width, shape.height);
    return openjpeg_decode(tile, area, &reader->file->recipe, &window, report);
}

static void read_tile(void *context, size_t index, size_t worker) {
    Reader *reader = context;
    const Codestream *stream = &reader->file->stream;
    Report *report = &reader->reports[worker];
    if (reader->has_failed || (reader->reader.is_wanted && !reader->reader.is_wanted[index]))
        return;
    size_t number = (reader->first_row + index / reader->columns) * stream->tiles_across +
                    reader->first_column + index % reader->columns;
    Area area = codestream_tile_area(stream, number);
    OpenJpegTile *tile = openjpeg_open_tile(stream, number, reader->threads_per_tile, report);
    if (!tile || !decode_area(reader, tile, area_within(area, reader->area), report)) {
        reader->has_failed = true;
        if (tile_count(stream) > 1)
            name_failed_tile(report, (size_t)(area.left - stream->image.left),
                             (size_t)(area.top - stream->image.top));
    }
    openjpeg_close_tile(tile);
}

static void read_tiles(Reader *reader, Executor *host) {
    const Codestream *stream = &reader->file->stream;
    Size tile = tile_size(stream);
    Area area = reader->area, first = stream->first_tile;
    reader->first_column = (size_t)(area.left - first.left) / tile.width;
    reader->first_row = (size_t)(area.top - first.top) / tile.height;
    reader->columns =
        divide_up((size_t)(area.right - first.left), tile.width) - reader->first_column;
    size_t count = reader->columns *
                   (divide_up((size_t)(area.bottom - first.top), tile.height) - reader->first_row);
    reader->threads_per_tile =
        samples_in_a_tile(stream) >= MIN_SHARED_SAMPLES ? divide_up(reader->threads, count) : 1;
    thread_pool_run(host->threads, count, read_tile, reader);
    for (size_t i = 0; i < reader->threads; i++)
        report_merge(host->report, &reader->reports[i], NULL);
}

// Returns the smallest area that holds the wanted cells of `window`. Both are measured in the
// strip.
static Area wanted_part(const Reader *reader, Area window) {
    size_t across = divide_up(reader->strip->shape.width, CELL_SIDE);
    Area wanted = {0};
    for (int64_t y = window.top; y < window.bottom; y += CELL_SIDE)
        for (int64_t x = window.left; x < window.right; x += CELL_SIDE) {
            Area cell = {x, y, x + CELL_SIDE, y + CELL_SIDE};
            if (!reader->reader.is_wanted ||
                reader->reader.is_wanted[(size_t)y / CELL_SIDE * across + (size_t)x / CELL_SIDE])
                wanted = area_is_empty(wanted) ? cell : area_around(wanted, cell);
        }
    return area_within(wanted, window);
}

static void read_windows(Reader *reader, Report *report) {
    const Codestream *stream = &reader->file->stream;
    Shape shape = reader->strip->shape;
    size_t cells = max_size(WINDOW_SAMPLES / (stream->shape.channels * CELL_SIDE * CELL_SIDE), 1),
           down = max_size(min_size(divide_up(shape.height, CELL_SIDE), cells), 1);
    int64_t width = (int64_t)(cells / down) * CELL_SIDE, height = (int64_t)down * CELL_SIDE;
    Area strip = area_of_image(shape), origin = reader->area;
    if (!reader->only_tile)
        reader->only_tile = openjpeg_open_tile(stream, 0, reader->threads, report);
    for (int64_t y = 0; y < strip.bottom; y += height)
        for (int64_t x = 0; x < strip.right && !failed(report); x += width) {
            Area it = wanted_part(reader, area_within((Area){x, y, x + width, y + height}, strip));
            if (!area_is_empty(it))
                decode_area(reader, reader->only_tile,
                            (Area){origin.left + it.left, origin.top + it.top,
                                   origin.left + it.right, origin.top + it.bottom},
                            report);
        }
}

static void take_strip(Reader *reader, size_t top, const Image *strip) {
    Area image = reader->file->stream.image;
    int64_t x = image.left + (int64_t)reader->reader.left, y = image.top + (int64_t)top;
    reader->strip = strip;
    reader->area = (Area){x, y, x + (int64_t)strip->shape.width, y + (int64_t)strip->shape.height};
}

static void read_strip(StripReader *base, Executor *host, size_t top, const Image *strip) {
    Reader *reader = (Reader *)base;
    take_strip(reader, top, strip);
    if (tile_count(&reader->file->stream) == 1)
        read_windows(reader, host->report);
    else
        read_tiles(reader, host);
}

static void close_reader(StripReader *base) {
    openjpeg_close_tile(((Reader *)base)->only_tile);
    free(base);
}

StripReader *jpeg2000_open_strips(const Source *source, Executor *host) {
    size_t threads = thread_pool_size(host->threads);
    Reader *reader = array_of_zeros(1, sizeof *reader + threads * sizeof(Report), host->report);
    if (reader)
        *reader = (Reader){.reader = {.read = read_strip, .close = close_reader},
                           .file = PARSED(source, const Jpeg2000File),
                           .threads = threads};
    return (StripReader *)reader;
}

void jpeg2000_decode(Executor *host, const Source *source, const Image *image) {
    Reader *reader = exec_is_live(host) ? (Reader *)jpeg2000_open_strips(source, host) : NULL;
    if (!reader)
        return;
    take_strip(reader, 0, image);
    read_tiles(reader, host);
    close_reader(&reader->reader);
}
