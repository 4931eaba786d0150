#include "flow/tiler.h"

#include "cpu/runtime.h"
#include "flow/verify.h"
#include "gpu/runtime.h"
#include "ops/halving.h"
#include "ops/row_window.h"

// All in rows of the level.
typedef struct {
    RowWindow rows;
    size_t halved;    // have gone into the next level
    size_t tile_rows; // have been written
    size_t max_held;
} Progress;

typedef struct {
    const TileJob *job;
    const TileGrid *grid;
    Executor host, exec;
    HalvingRule rule;
    Strips strips;
    Progress progress[MAX_TILED_LEVELS];
    // Tiles and IIIF's full/max each have a coder, and then each has one for JPEG copies.
    TileStyle styles[4];
    TileCoder coders[4];
    size_t coder_count;
    ARRAY_OF(Tile) tiles;
    size_t new_tiles, max_new_tiles;
    bool is_rehearsal; // only the progress moves, which sizes the buffers
} Tiler;

static Image rows_of(const Tiler *tiler, size_t level, size_t start, size_t count) {
    return rows_in_window(&tiler->progress[level].rows, start, count);
}

static void verify_halving(Tiler *tiler, const Image step[2]) {
    Allocator allocator;
    Report *report = tiler->job->piece->report;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, report);
    Executor plain = cpu_executor(BACKEND_PLAIN, &allocator, NULL, report);
    Image expected[] = {exec_alloc_image(&plain, step[0].shape),
                        exec_alloc_image(&plain, step[1].shape)};
    Image got = exec_alloc_image(&plain, step[1].shape);
    exec_copy_image(&tiler->exec, &expected[0], &step[0]);
    exec_copy_image(&tiler->exec, &got, &step[1]);
    exec_wait(&tiler->exec);
    make_levels(&plain, expected, 2, &tiler->rule);
    Task reference = {.exec = &plain};
    if (exec_is_live(&plain) && add_result(&reference, expected[1], NO_LEVEL))
        compare_results(&got, 1, &reference, report);
    task_release(&reference);
    allocator_unwind(&allocator, 0);
}

static void halve_new_rows(Tiler *tiler, size_t level) {
    Progress *own = &tiler->progress[level], *next = own + 1;
    size_t count = own->rows.filled - own->halved;
    count -= own->rows.filled < tiler->grid->levels[level].height ? count % 2 : 0;
    if (count && !tiler->is_rehearsal) {
        Image step[] = {rows_of(tiler, level, own->halved, count),
                        rows_of(tiler, level + 1, next->rows.filled, divide_up(count, 2))};
        make_levels(&tiler->exec, step, 2, &tiler->rule);
        if (tiler->job->style.flow->verifies)
            verify_halving(tiler, step);
    }
    own->halved += count;
    next->rows.filled += divide_up(count, 2);
}

static void gather_whole_tiles(Tiler *tiler, size_t level) {
    const Tiling *tiling = tiler->grid->tiling;
    Shape shape = tiler->grid->levels[level];
    Progress *own = &tiler->progress[level];
    for (; own->tile_rows < tiles_along(tiling, shape.height); own->tile_rows++) {
        TileSpan down = tile_span(tiling, own->tile_rows, shape.height);
        if (down.end > own->rows.filled)
            return;
        tiler->new_tiles += tiles_along(tiling, shape.width);
        for (size_t column = 0; !tiler->is_rehearsal && column < tiles_along(tiling, shape.width);
             column++) {
            TileSpan across = tile_span(tiling, column, shape.width);
            Tile tile = {{.level = level, .column = column, .row = own->tile_rows},
                         image_window(&tiler->progress[level].rows.buffer, across.start,
                                      down.start - own->rows.top, across.end - across.start,
                                      down.end - down.start)};
            (void)ARRAY_APPEND(tiler->tiles, tile, tiler->job->piece->report);
        }
    }
}

static size_t first_needed_row(const Tiler *tiler, size_t level) {
    const Progress *own = &tiler->progress[level];
    const TileGrid *grid = tiler->grid;
    if (grid->tiling->layout == LAYOUT_IIIF && level == iiif_max_level(grid))
        return 0;
    return min_size(tile_span(grid->tiling, own->tile_rows, grid->levels[level].height).start,
                    level + 1 < grid->level_count ? own->halved : own->rows.filled);
}

static void drop_spent_rows(Tiler *tiler) {
    for (size_t level = 0; level < tiler->grid->level_count; level++) {
        RowWindow *rows = &tiler->progress[level].rows;
        if (tiler->is_rehearsal || rows->filled == tiler->grid->levels[level].height)
            rows->top = first_needed_row(tiler, level);
        else
            slide_window(&tiler->exec, rows, first_needed_row(tiler, level));
    }
}

// The host stages this strip while the GPU encodes the last one's tiles, and writes those while
// the GPU decodes this one.
static void read_strip(Tiler *tiler, size_t count) {
    StageClock *clock = tiler->job->piece->clock;
    size_t top = tiler->progress[0].rows.filled;
    Image target =
        image_window(&tiler->progress[0].rows.buffer, 0, top - first_needed_row(tiler, 0),
                     tiler->progress[0].rows.buffer.shape.width, count);
    strips_stage(&tiler->strips, top, &target);
    end_stage(clock, STAGE_READ);
    tile_coder_end(tiler->coders);
    end_stage(clock, STAGE_ENCODE);
    drop_spent_rows(tiler);
    strips_begin(&tiler->strips);
    end_stage(clock, STAGE_KERNELS);
    tile_coder_deliver(tiler->coders);
    end_stage(clock, STAGE_WRITE);
    strips_end(&tiler->strips);
    end_stage(clock, STAGE_DECODE);
}

static void take_strip(Tiler *tiler) {
    size_t levels = tiler->grid->level_count;
    size_t count = min_size(tiler->strips.rows,
                            tiler->grid->levels[0].height - tiler->progress[0].rows.filled);
    if (tiler->is_rehearsal)
        drop_spent_rows(tiler);
    else
        read_strip(tiler, count);
    tiler->progress[0].rows.filled += count;
    tiler->tiles.count = tiler->new_tiles = 0;
    for (size_t level = 0; level < levels; level++) {
        Progress *own = &tiler->progress[level];
        own->max_held = max_size(own->max_held, own->rows.filled - own->rows.top);
        if (level + 1 < levels)
            halve_new_rows(tiler, level);
        gather_whole_tiles(tiler, level);
    }
    tiler->max_new_tiles = max_size(tiler->max_new_tiles, tiler->new_tiles);
    if (tiler->is_rehearsal)
        return;
    end_stage(tiler->job->piece->clock, STAGE_KERNELS);
    size_t max_level = iiif_max_level(tiler->grid);
    Tile whole = {.address = {.level = max_level, .is_whole_level = true},
                  .pixels = tiler->progress[max_level].rows.buffer};
    bool is_last = tiler->progress[0].rows.filled == tiler->grid->levels[0].height;
    // A stream has one batch at a time, so only the first coder's overlaps with reading.
    for (size_t i = tiler->coder_count; i-- > 0;) {
        TileCoder *coder = &tiler->coders[i];
        if (!coder->style->is_whole_level)
            tile_coder_begin(coder, tiler->tiles.items, tiler->tiles.count);
        else if (is_last)
            tile_coder_begin(coder, &whole, 1);
        if (i > 0) {
            tile_coder_end(coder);
            tile_coder_deliver(coder);
        }
    }
    end_stage(tiler->job->piece->clock, STAGE_ENCODE);
}

static void take_buffers(Tiler *tiler) {
    const TileGrid *grid = tiler->grid;
    tiler->is_rehearsal = true;
    while (tiler->progress[0].rows.filled < grid->levels[0].height)
        take_strip(tiler);
    tiler->is_rehearsal = false;
    for (size_t level = 0; level < grid->level_count; level++) {
        Shape shape = grid->levels[level];
        Image buffer = exec_alloc_image(
            &tiler->exec, resized(shape, shape.width, tiler->progress[level].max_held));
        tiler->progress[level] = (Progress){.rows.buffer = buffer};
    }
}

// No strip is read while counting, so this takes the most scratch memory that halving one can.
static void count_halving(Tiler *tiler) {
    for (size_t level = 0; level + 1 < tiler->grid->level_count; level++) {
        Image step[] = {tiler->progress[level].rows.buffer, tiler->progress[level + 1].rows.buffer};
        step[0].shape.height |= 1;
        step[1].shape = halved_up(step[0].shape);
        make_levels(&tiler->exec, step, 2, &tiler->rule);
    }
}

static void open_coders(Tiler *tiler) {
    const TileStyle *style = &tiler->job->style;
    const Codec *jpeg = codec_for_extension("jpg");
    bool is_iiif = tiler->grid->tiling->layout == LAYOUT_IIIF;
    for (size_t i = 0; i < COUNT_OF(tiler->styles); i++) {
        TileStyle *own = &tiler->styles[i];
        *own = *style;
        own->is_whole_level = i % 2;
        own->is_second_format = i / 2;
        own->format = own->is_second_format ? jpeg : style->format;
        if (!i || (is_iiif && (!own->is_whole_level || tiler->grid->level_count > 1) &&
                   (!own->is_second_format || style->format != jpeg)))
            tiler->coders[tiler->coder_count++] =
                tile_coder_open(&tiler->exec, own, own->is_whole_level ? 1 : tiler->max_new_tiles);
    }
}

// Returns what it takes outside the arenas.
static size_t cut_into_tiles(const TileJob *job, Arenas arenas) {
    const Flow *flow = job->style.flow;
    Tiler tiler = {
        .job = job,
        .grid = job->style.grid,
        .host = cpu_executor(flow->cpu_backend, arenas.host, flow->threads, job->piece->report),
        .rule = {.reduction = job->style.grid->tiling->reduction,
                 .rounds_up = true,
                 .nodata = job->nodata}};
    tiler.exec =
        arenas.device ? gpu_executor(arenas.device, arenas.stream, &tiler.host) : tiler.host;
    tiler.rule.reduction.alpha_weighted &= !job->style.metadata.has_extra_band;
    if (job->has_palette && tiler.grid->tiling->chooses_filter)
        tiler.rule.reduction = (Reduction){.filter = FILTER_NEAREST};
    Shape shape = tiler.grid->levels[0];
    strips_open(&tiler.strips, &tiler.exec, job->piece, job->piece->chain);
    take_buffers(&tiler);
    open_coders(&tiler);
    if (arenas.host->kind == ALLOCATOR_COUNTING && !failed(tiler.exec.report)) {
        strips_count(&tiler.strips);
        count_halving(&tiler);
    }
    while (exec_is_live(&tiler.exec) && tiler.progress[0].rows.filled < shape.height) {
        take_strip(&tiler);
        job->observer.advance(job->observer.context,
                              (double)tiler.progress[0].rows.filled / (double)shape.height);
    }
    tile_coder_end(tiler.coders);
    tile_coder_deliver(tiler.coders);
    exec_wait(&tiler.exec);
    size_t heap_bytes = tiler.strips.heap_bytes;
    for (size_t i = 0; i < tiler.coder_count; i++) {
        heap_bytes += tiler.coders[i].heap_bytes;
        tile_coder_close(&tiler.coders[i]);
    }
    strips_close(&tiler.strips);
    free(tiler.tiles.items);
    return heap_bytes +
           (flow->verifies ? 2 * packed_bytes(tiler.progress[0].rows.buffer.shape) : 0);
}

Needs tiler_count(const TileJob *job, bool on_gpu) {
    Allocator host, device;
    allocator_open(&host, ALLOCATOR_COUNTING, on_gpu ? &pinned_memory : &pageable_memory, 0,
                   MAX_ALIGNMENT, job->piece->report);
    allocator_open(&device, ALLOCATOR_COUNTING, &device_memory, 0, MAX_ALIGNMENT,
                   job->piece->report);
    size_t heap_bytes =
        cut_into_tiles(job, (Arenas){.host = &host, .device = on_gpu ? &device : NULL});
    allocator_unwind(&host, 0);
    allocator_unwind(&device, 0);
    return (Needs){.on_gpu = on_gpu,
                   .must_be_alone = true,
                   .host_arena = host.peak,
                   .device_arena = device.peak,
                   .host_heap = heap_bytes};
}

void tiler_run(const TileJob *job, Arenas arenas) {
    cut_into_tiles(job, arenas);
}
