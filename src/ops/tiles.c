#include "ops/tiles.h"

#include "kernels/fill.h"
#include "ops/background.h"
#include "ops/conversion.h"
#include "ops/halving.h"

enum {
    MAX_TILES = 1 << 26,
};

// A level keeps only the rows that a tile or the next level still needs, so memory follows the
// image's width and not its height.
typedef struct {
    RowWindow rows;
    size_t halved_rows; // These have gone into the next level.
    size_t tile_rows;   // These rows of tiles have been given out.
} Level;

typedef struct {
    Gatherer gatherer;
    TileGrid grid;
    HalvingRule rule;
    Level levels[MAX_LEVELS];
} Tiler;

static HalvingRule choose_rule(const Tiling *tiling, Task *task) {
    const Frame *input = &task->input;
    HalvingRule rule = {.reduction = tiling->reduction,
                        .rounds_up = true,
                        .nodata = input->metadata.nodata,
                        .roles = input->metadata.roles};
    rule.reduction.alpha_weighted &= input->metadata.roles.alpha > 0;
    if (palette_size(input) && tiling->chooses_filter)
        rule.reduction = (Reduction){.filter = FILTER_NEAREST};
    declare_halving(task, rule.reduction.filter);
    task->keeps_georeference = tiling->layout == LAYOUT_COG;
    return rule;
}

static void add_tile(Task *task, const TileGrid *grid, const RowWindow *rows, TileAddress tile) {
    Shape shape = grid->levels[tile.level];
    TileSpan across = tile_span(grid->tiling, tile.column, shape.width),
             down = tile_span(grid->tiling, tile.row, shape.height);
    Image pixels = tile.is_whole_level
                       ? rows->buffer
                       : image_window(&rows->buffer, across.start, down.start - rows->top,
                                      across.end - across.start, down.end - down.start);
    Result *result = add_result(task, pixels, NO_LEVEL);
    if (result)
        result->frame.name.tile = tile;
}

static bool is_kept_whole(const TileGrid *grid, size_t level) {
    return grid->tiling->layout == LAYOUT_IIIF && grid->level_count > 1 &&
           level == iiif_max_level(grid);
}

static size_t first_needed_row(const Tiler *tiler, size_t level) {
    const Level *own = &tiler->levels[level];
    const TileGrid *grid = &tiler->grid;
    if (is_kept_whole(grid, level) || own->rows.filled == grid->levels[level].height)
        return own->rows.top;
    return min_size(tile_span(grid->tiling, own->tile_rows, grid->levels[level].height).start,
                    level + 1 < grid->level_count ? own->halved_rows : own->rows.filled);
}

// Without a task, this and the next two functions only move the counters of rows.
static void halve_new_rows(Tiler *tiler, size_t level, Task *task) {
    Level *own = &tiler->levels[level];
    RowWindow *next = &own[1].rows;
    size_t count = own->rows.filled - own->halved_rows;
    count -= own->rows.filled < tiler->grid.levels[level].height ? count % 2 : 0;
    if (task)
        slide_window(task->exec, next, first_needed_row(tiler, level + 1));
    else
        next->top = first_needed_row(tiler, level + 1);
    if (task && count) {
        Image step[] = {rows_in_window(&own->rows, own->halved_rows, count),
                        rows_in_window(next, next->filled, divide_up(count, 2))};
        make_levels(task->exec, step, 2, &tiler->rule);
    }
    own->halved_rows += count;
    next->filled += divide_up(count, 2);
}

// Returns the number of tiles that the level's new rows complete.
static size_t cut_level(Tiler *tiler, size_t level, Task *task) {
    const TileGrid *grid = &tiler->grid;
    Shape shape = grid->levels[level];
    Level *own = &tiler->levels[level];
    size_t across = tiles_along(grid->tiling, shape.width), count = 0;
    for (; own->tile_rows < tiles_along(grid->tiling, shape.height) &&
           tile_span(grid->tiling, own->tile_rows, shape.height).end <= own->rows.filled;
         own->tile_rows++, count += across)
        for (size_t column = 0; task && column < across; column++)
            add_tile(task, grid, &own->rows,
                     (TileAddress){.level = level, .column = column, .row = own->tile_rows});
    if (!is_kept_whole(grid, level) || own->rows.filled < shape.height)
        return count;
    if (task)
        add_tile(task, grid, &own->rows, (TileAddress){.level = level, .is_whole_level = true});
    return count + 1;
}

static size_t cut_levels(Tiler *tiler, Task *task) {
    size_t count = 0;
    for (size_t level = 0; level < tiler->grid.level_count; level++) {
        if (level + 1 < tiler->grid.level_count)
            halve_new_rows(tiler, level, task);
        count += cut_level(tiler, level, task);
    }
    return count;
}

// Counting halves an odd number of rows, since that takes the most scratch memory.
static void count_halving(Tiler *tiler, Executor *exec) {
    for (size_t level = 0; level + 1 < tiler->grid.level_count; level++) {
        Image step[] = {tiler->levels[level].rows.buffer, tiler->levels[level + 1].rows.buffer};
        step[0].shape.height |= 1;
        step[1].shape = halved_up(step[0].shape);
        make_levels(exec, step, 2, &tiler->rule);
    }
}

static void take_strip(Gatherer *gatherer, Task *task) {
    Tiler *tiler = (Tiler *)gatherer;
    tiler->levels[0].rows = gatherer->input;
    if (exec_is_live(task->exec))
        cut_levels(tiler, task);
    else
        count_halving(tiler, task->exec);
    gatherer->keep_from = first_needed_row(tiler, 0);
}

// A first pass without pixels finds how many rows each level holds at most.
static Gatherer *gather(const void *tiling, Task *task, size_t strip_rows) {
    Tiler *tiler = array_of_zeros(1, sizeof *tiler, task->exec->report);
    if (!tiler)
        return NULL;
    tiler->grid = tile_grid_of(tiling, task->input.whole);
    tiler->rule = choose_rule(tiling, task);
    size_t max_rows[MAX_LEVELS] = {0}, max_tiles = 0, height = task->input.whole.height;
    for (RowWindow *base = &tiler->levels[0].rows; base->filled < height;) {
        base->top = first_needed_row(tiler, 0);
        base->filled = min_size(base->filled + strip_rows, height);
        max_tiles = max_size(max_tiles, cut_levels(tiler, NULL));
        for (size_t level = 0; level < tiler->grid.level_count; level++) {
            const RowWindow *rows = &tiler->levels[level].rows;
            max_rows[level] = max_size(max_rows[level], rows->filled - rows->top);
        }
    }
    for (size_t level = 0; level < tiler->grid.level_count; level++) {
        Shape shape = tiler->grid.levels[level];
        tiler->levels[level] =
            (Level){.rows.buffer =
                        exec_alloc_image(task->exec, resized(shape, shape.width, max_rows[level]))};
    }
    tiler->gatherer =
        (Gatherer){.input = tiler->levels[0].rows, .max_results = max_tiles, .take = take_strip};
    return &tiler->gatherer;
}

// Only the first two and the last two tiles along a side can differ in size.
static size_t next_example(size_t index, size_t count) {
    return index == 1 && count > 4 ? count - 2 : index + 1;
}

static void give_examples(const void *tiling, Task *task) {
    TileGrid grid = tile_grid_of(tiling, task->input.whole);
    if (grid.tile_count > MAX_TILES)
        fail(task->exec->report, "%zu tiles are more than the limit of %d; raise --tile",
             grid.tile_count, MAX_TILES);
    choose_rule(tiling, task);
    task->tiled = task->input.whole;
    for (size_t level = 0; level < grid.level_count; level++) {
        RowWindow rows = {.buffer = task->input.pixels};
        rows.buffer.shape = grid.levels[level];
        size_t across = tiles_along(tiling, rows.buffer.shape.width),
               down = tiles_along(tiling, rows.buffer.shape.height);
        for (size_t row = 0; row < down; row = next_example(row, down))
            for (size_t column = 0; column < across; column = next_example(column, across))
                add_tile(task, &grid, &rows,
                         (TileAddress){.level = level, .column = column, .row = row});
        if (is_kept_whole(&grid, level))
            add_tile(task, &grid, &rows, (TileAddress){.level = level, .is_whole_level = true});
    }
}

const Operation cut_tiles_operation = {.apply = give_examples,
                                       .leaves_input_unchanged = true,
                                       .gather = gather,
                                       .always_gathers = true};

static Image padded(const Tiling *tiling, const Frame *tile, Executor *exec) {
    Shape shape = tile->pixels.shape;
    if ((tiling->layout != LAYOUT_XYZ && tiling->layout != LAYOUT_COG) ||
        (shape.width == tiling->tile && shape.height == tiling->tile))
        return tile->pixels;
    PixelValue padding = {0};
    SkippedSample nodata;
    if (tiling->background)
        value_to_pixel(tiling->background, shape, tile->metadata.maxval, &padding, exec->report);
    else if (sample_to_skip(tile->metadata.nodata, shape.type, &nodata))
        for (size_t c = 0; c < shape.channels; c++)
            store_bits(padding.bytes, c, sample_bytes(shape.type), nodata.bits);
    Image whole = exec_alloc_image(exec, resized(shape, tiling->tile, tiling->tile));
    KERNELS(exec, fill)->fill(exec, &whole, &padding);
    Image corner = image_window(&whole, 0, 0, shape.width, shape.height);
    exec_copy_image(exec, &corner, &tile->pixels);
    return whole;
}

static Image pixels_for_jpeg(const Tiling *tiling, const Frame *tile, Executor *exec) {
    Value white = value_of_colour(UINT8_MAX, UINT8_MAX, UINT8_MAX);
    Image pixels = tile->pixels;
    if (has_extra_channel(pixels.shape))
        pixels = flatten_image(exec, &pixels, tiling->background ? tiling->background : &white);
    return tile->metadata.maxval ? stretch_image(exec, &pixels, tile->metadata.maxval, SAMPLE_U8)
                                 : rescale_image(exec, &pixels, SAMPLE_U8);
}

static void finish_tile(const void *settings, Task *task) {
    const Tiling *tiling = settings;
    const Frame *tile = &task->input;
    task->keeps_profile = task->keeps_maxval = task->keeps_palette = task->keeps_georeference =
        true;
    add_result(task, padded(tiling, tile, task->exec), NO_LEVEL);
    if (tiling->layout != LAYOUT_IIIF)
        return;
    const Codec *jpeg = codec_for_extension("jpg");
    if (task->format ? task->format == jpeg : tiles_suit_jpeg(tile->whole, palette_size(tile)))
        return;
    Result *copy = add_result(task, pixels_for_jpeg(tiling, tile, task->exec), NO_LEVEL);
    if (copy)
        copy->format = jpeg;
}

const Operation finish_tile_operation = {.apply = finish_tile, .leaves_input_unchanged = true};
