#include "codec/slide/read.h"

#include <math.h>
#include <stdatomic.h>

#include "base/array.h"
#include "codec/slide/openslide.h"

enum {
    // A cell is made of whole tiles where they are small enough, and is no smaller than this.
    MIN_CELL_WIDTH = 128,
    MIN_CELL_PIXELS = 128 * 128,
    MAX_CELL_SIDE = 4096,
    // OpenSlide keeps 32 MiB of decoded tiles, and the rest is for its lists of tiles.
    LIBRARY_BYTES = 48 << 20,
};

typedef struct {
    uint32_t *pixels; // OpenSlide gives ARGB, whose colours are multiplied by alpha.
    bool has_failed;
    size_t failed_cell;
} Worker;

typedef struct {
    StripReader reader;
    const Source *source;
    SlideHandle slide;
    size_t top;
    const Image *strip;
    atomic_size_t next_cell;
    size_t worker_count;
    Worker workers[];
} SlideReader;

void slide_plan_cells(Source *source, Size tile) {
    Size *cell = &PARSED(source, SlideLevel)->cell;
    cell->width = min_size(round_up(MIN_CELL_WIDTH, tile.width), MAX_CELL_SIDE);
    cell->height =
        min_size(round_up(divide_up(MIN_CELL_PIXELS, cell->width), tile.height), MAX_CELL_SIDE);
    // Besides its cell, a thread holds a tile, and OpenSlide may hold a copy of each.
    source->helper_bytes =
        2 * sizeof(uint32_t) * (cell->width * cell->height + tile.width * tile.height);
    source->heap_bytes += LIBRARY_BYTES + source->helper_bytes;
    source->max_helpers = divide_up(source->shape.width, cell->width) *
                              divide_up(source->shape.height, cell->height) -
                          1;
}

StripPlan slide_plan_strips(const Source *source, size_t threads) {
    Size cell = PARSED(source, const SlideLevel)->cell;
    return (StripPlan){.rows = cell.height,
                       .cell_width = cell.width,
                       .heap_bytes = decoder_heap_bytes(source, threads)};
}

static Size cell_size(const SlideReader *reader) {
    return PARSED(reader->source, const SlideLevel)->cell;
}

static size_t cells_across(const SlideReader *reader) {
    return divide_up(reader->strip->shape.width, cell_size(reader).width);
}

static size_t cells_in_strip(const SlideReader *reader) {
    return cells_across(reader) * divide_up(reader->strip->shape.height, cell_size(reader).height);
}

typedef struct {
    Image window; // This is its part of the strip.
    int64_t x, y; // This is its corner in the full picture, as OpenSlide wants it.
} Cell;

static Cell cell_at(const SlideReader *reader, size_t number) {
    double downsample = PARSED(reader->source, const SlideLevel)->downsample;
    Size size = cell_size(reader);
    Shape strip = reader->strip->shape;
    size_t left = number % cells_across(reader) * size.width,
           top = number / cells_across(reader) * size.height;
    return (Cell){.window = image_window(reader->strip, left, top,
                                         min_size(size.width, strip.width - left),
                                         min_size(size.height, strip.height - top)),
                  .x = llround((double)(reader->reader.left + left) * downsample),
                  .y = llround((double)(reader->top + top) * downsample)};
}

// Returns OpenSlide's error, or NULL.
static const char *read_cell(const SlideReader *reader, const SlideHandle *slide, Cell cell,
                             uint32_t *pixels) {
    Shape shape = cell.window.shape;
    slide->library->openslide_read_region(slide->handle, pixels, cell.x, cell.y,
                                          (int32_t)reader->source->options.level,
                                          (int64_t)shape.width, (int64_t)shape.height);
    return slide->library->openslide_get_error(slide->handle);
}

// A slide is clear where it has no tile, and partly clear along the edges of such places.
static void put_on_background(const uint32_t *pixels, const uint8_t darkness[3],
                              const Image *window) {
    for (size_t y = 0; y < window->shape.height; y++) {
        uint8_t *target = image_row(window, y);
        for (size_t x = window->shape.width; x > 0; x--, target += 3) {
            uint32_t pixel = *pixels++, clearness = UINT8_MAX - (pixel >> 24);
            target[0] = (uint8_t)(pixel >> 16);
            target[1] = (uint8_t)(pixel >> 8);
            target[2] = (uint8_t)pixel;
            for (size_t c = 0; clearness && c < 3; c++)
                target[c] = (uint8_t)min_size(
                    target[c] + ((UINT8_MAX - darkness[c]) * clearness + UINT8_MAX / 2) / UINT8_MAX,
                    UINT8_MAX);
        }
    }
}

// Each thread takes the next cell until none is left, or the slide has failed.
static void read_cells(void *context, size_t index, size_t worker_index) {
    (void)index;
    SlideReader *reader = context;
    Worker *worker = &reader->workers[worker_index];
    size_t count = cells_in_strip(reader);
    for (size_t number; !worker->has_failed && (number = reader->next_cell++) < count;) {
        if (reader->reader.is_wanted && !reader->reader.is_wanted[number])
            continue;
        Cell cell = cell_at(reader, number);
        worker->failed_cell = number;
        worker->has_failed = read_cell(reader, &reader->slide, cell, worker->pixels) != NULL;
        if (!worker->has_failed)
            put_on_background(worker->pixels, reader->source->options.background_darkness,
                              &cell.window);
    }
}

// One damaged tile fails the reads of all threads. So their cells are read again, with the slide
// opened anew, to find the one that is to blame.
static void report_damage(const SlideReader *reader, const char *first_error, Report *report) {
    SlideHandle again;
    slide_handle_open(&again, reader->source, report);
    for (const Worker *worker = reader->workers;
         worker < reader->workers + reader->worker_count && !failed(report); worker++) {
        Cell cell = cell_at(reader, worker->has_failed ? worker->failed_cell : 0);
        const char *error =
            worker->has_failed ? read_cell(reader, &again, cell, worker->pixels) : NULL;
        if (error)
            fail(report, "the tile at %lld,%lld is damaged: %.500s; copy or export the slide again",
                 (long long)cell.x, (long long)cell.y, error);
    }
    slide_handle_close(&again);
    if (!failed(report))
        fail(blame_system(report), "OpenSlide could not read it: %.500s", first_error);
}

static void read_strip(StripReader *base, Executor *host, size_t top, const Image *strip) {
    SlideReader *reader = (SlideReader *)base;
    reader->top = top;
    reader->strip = strip;
    reader->next_cell = 0;
    thread_pool_run(host->threads, min_size(reader->worker_count, cells_in_strip(reader)),
                    read_cells, reader);
    const char *error = reader->slide.library->openslide_get_error(reader->slide.handle);
    if (error)
        report_damage(reader, error, host->report);
}

static void close_reader(StripReader *base) {
    SlideReader *reader = (SlideReader *)base;
    slide_handle_close(&reader->slide);
    for (size_t i = 0; i < reader->worker_count; i++)
        free(reader->workers[i].pixels);
    free(reader);
}

StripReader *slide_open_strips(const Source *source, Executor *host) {
    Report *report = host->report;
    size_t count = min_size(thread_pool_size(host->threads), source->max_helpers + 1);
    SlideReader *reader = array_of_zeros(1, sizeof *reader + count * sizeof(Worker), report);
    if (!reader)
        return NULL;
    *reader = (SlideReader){.reader = {.read = read_strip, .close = close_reader},
                            .source = source,
                            .worker_count = count};
    Size cell = cell_size(reader);
    for (size_t i = 0; i < count && !failed(report); i++)
        reader->workers[i].pixels =
            array_of_zeros(cell.width * cell.height, sizeof(uint32_t), report);
    if (!failed(report) && slide_handle_open(&reader->slide, source, report))
        return &reader->reader;
    close_reader(&reader->reader);
    return NULL;
}

void slide_decode(Executor *host, const Source *source, const Image *image) {
    StripReader *reader = exec_is_live(host) ? slide_open_strips(source, host) : NULL;
    if (!reader)
        return;
    reader->read(reader, host, 0, image);
    reader->close(reader);
}
