#include "ops/tiles.h"

#include "codec/encode.h"
#include "codec/tiff/write_ome.h"
#include "kernels/planes.h"
#include "ops/alpha.h"
#include "ops/halving.h"
#include "ops/paint.h"
#include "ops/sample_map.h"

enum {
    MAX_TILES = 1 << 26,
    // An input is taken in blocks if a row of its tiles would be larger than this.
    MAX_TILE_ROW_BYTES = 128 << 20,
    MAX_BLOCK_BYTES = 64 << 20,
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
    // So many of the largest levels hold only their share of one block, which is whole tiles.
    size_t block_levels;
} Tiler;

static Reduction reduction_for(const Tiling *tiling, const Metadata *input) {
    Reduction reduction = input->is_categorical && tiling->chooses_filter
                              ? (Reduction){.filter = FILTER_MODE}
                              : tiling->reduction;
    reduction.alpha_weighted &= input->roles.alpha > 0;
    return reduction;
}

static Effect effect_of_cutting(const void *tiling, const Metadata *input) {
    return filter_averages(reduction_for(tiling, input).filter) ? VALUES_BLENDED : VALUES_PICKED;
}

// The window starts at the level's column `left`.
static void add_tile(Task *task, const TileGrid *grid, const RowWindow *rows, size_t left,
                     TileAddress tile) {
    Shape shape = grid->levels[tile.level];
    TileSpan across = tile_span(grid->tiling, tile.column, shape.width),
             down = tile_span(grid->tiling, tile.row, shape.height);
    Image pixels = tile.is_whole_level
                       ? rows->buffer
                       : image_window(&rows->buffer, across.start - left, down.start - rows->top,
                                      across.end - across.start, down.end - down.start);
    Result *result = add_result(task, pixels, NO_LEVEL);
    if (!result)
        return;
    result->frame.name.tile = tile;
    // A tile describes the pyramid, whose largest level is the input.
    result->frame.metadata.has_input_samples = task->input.metadata.has_input_samples;
    result->frame.metadata.has_input_classes = task->input.metadata.has_input_classes;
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
            add_tile(task, grid, &own->rows, 0,
                     (TileAddress){.level = level, .column = column, .row = own->tile_rows});
    if (!is_kept_whole(grid, level) || own->rows.filled < shape.height)
        return count;
    if (task)
        add_tile(task, grid, &own->rows, 0, (TileAddress){.level = level, .is_whole_level = true});
    return count + 1;
}

static size_t cut_levels(Tiler *tiler, Task *task) {
    size_t count = 0;
    for (size_t level = tiler->block_levels; level < tiler->grid.level_count; level++) {
        if (level + 1 < tiler->grid.level_count)
            halve_new_rows(tiler, level, task);
        count += cut_level(tiler, level, task);
    }
    return count;
}

// Counting halves odd sides wherever they can occur, since that takes the most scratch memory.
static void count_halving(Tiler *tiler, Executor *exec) {
    for (size_t level = 0; level + 1 < tiler->grid.level_count; level++) {
        Image step[] = {tiler->levels[level].rows.buffer, tiler->levels[level + 1].rows.buffer};
        step[0].shape.height |= 1;
        step[0].shape.width |= level < tiler->block_levels;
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

static void cut_block(Task *task, const TileGrid *grid, size_t level, const RowWindow *block,
                      size_t left) {
    size_t side = grid->tiling->tile;
    for (size_t y = block->top; y < block->top + block->buffer.shape.height; y += side)
        for (size_t x = left; x < left + block->buffer.shape.width; x += side)
            add_tile(task, grid, block, left,
                     (TileAddress){.level = level, .column = x / side, .row = y / side});
}

// The last halving of each block goes into a level of full width, which is cut after the last block
// of a row.
static void take_block(Gatherer *gatherer, Task *task) {
    Tiler *tiler = (Tiler *)gatherer;
    if (!exec_is_live(task->exec)) {
        count_halving(tiler, task->exec);
        return;
    }
    const RowWindow *input = &gatherer->input;
    size_t left = gatherer->left, rest = tiler->grid.levels[0].width - left;
    RowWindow *wide = &tiler->levels[tiler->block_levels].rows;
    if (!left)
        slide_window(task->exec, wide, first_needed_row(tiler, tiler->block_levels));
    Image block = image_window(&input->buffer, 0, 0, min_size(input->buffer.shape.width, rest),
                               input->filled - input->top);
    for (size_t level = 0; level < tiler->block_levels; level++, left /= 2) {
        cut_block(task, &tiler->grid, level,
                  &(RowWindow){.buffer = block, .top = input->top >> level}, left);
        Shape half = halved_up(block.shape);
        bool is_last = level + 1 == tiler->block_levels;
        Image step[] = {
            block, image_window(&tiler->levels[level + 1].rows.buffer, is_last ? left / 2 : 0,
                                is_last ? wide->filled - wide->top : 0, half.width, half.height)};
        make_levels(task->exec, step, 2, &tiler->rule);
        block = step[1];
    }
    if (rest > input->buffer.shape.width)
        return;
    wide->filled += block.shape.height;
    cut_levels(tiler, task);
}

static Tiler *open_tiler(const Tiling *tiling, const Task *task) {
    Tiler *tiler = array_of_zeros(1, sizeof *tiler, task->exec->report);
    if (!tiler)
        return NULL;
    tiler->grid = tile_grid_of(tiling, task->input.whole);
    const Metadata *input = &task->input.metadata;
    tiler->rule = (HalvingRule){.reduction = reduction_for(tiling, input),
                                .rounds_up = true,
                                .nodata = input->nodata,
                                .roles = input->roles};
    return tiler;
}

// Gives the levels of full width their buffers. The largest gets `strip_rows` at a time, and a
// first pass without pixels finds how many rows each holds at most. Returns the most tiles of one
// pass.
static size_t open_wide_levels(Tiler *tiler, Executor *exec, size_t strip_rows) {
    size_t max_rows[MAX_LEVELS] = {0}, max_tiles = 0, first = tiler->block_levels,
           height = tiler->grid.levels[first].height;
    for (RowWindow *base = &tiler->levels[first].rows; base->filled < height;) {
        base->top = first_needed_row(tiler, first);
        base->filled = min_size(base->filled + strip_rows, height);
        max_tiles = max_size(max_tiles, cut_levels(tiler, NULL));
        for (size_t level = first; level < tiler->grid.level_count; level++) {
            const RowWindow *rows = &tiler->levels[level].rows;
            max_rows[level] = max_size(max_rows[level], rows->filled - rows->top);
        }
    }
    for (size_t level = first; level < tiler->grid.level_count; level++) {
        Shape shape = tiler->grid.levels[level];
        tiler->levels[level] = (Level){
            .rows.buffer = exec_alloc_image(exec, resized(shape, shape.width, max_rows[level]))};
    }
    return max_tiles;
}

static Gatherer *gather(const void *tiling, Task *task, size_t strip_rows) {
    Tiler *tiler = open_tiler(tiling, task);
    if (!tiler)
        return NULL;
    size_t max_tiles = open_wide_levels(tiler, task->exec, strip_rows);
    tiler->gatherer =
        (Gatherer){.input = tiler->levels[0].rows, .max_results = max_tiles, .take = take_strip};
    return &tiler->gatherer;
}

// A block's side is that of a tile, doubled some times. Tiles that overlap need their neighbours,
// and IIIF needs a level whole.
static size_t choose_block_side(const void *settings, Shape input, size_t wanted) {
    const Tiling *tiling = settings;
    size_t side = tiling->tile;
    if (tiling->overlap || tiling->layout == LAYOUT_IIIF || side % 2 ||
        (!wanted && packed_bytes(resized(input, input.width, min_size(side, input.height))) <=
                        MAX_TILE_ROW_BYTES))
        return 0;
    while (wanted ? 2 * side <= wanted
                  : packed_bytes(resized(input, 2 * side, 2 * side)) <= MAX_BLOCK_BYTES)
        side *= 2;
    return side < input.width && (!wanted || side == wanted) ? side : 0;
}

static Gatherer *gather_blocks(const void *tiling, Task *task, size_t side) {
    Tiler *tiler = open_tiler(tiling, task);
    if (!tiler)
        return NULL;
    size_t max_tiles = 0, tile = tiler->grid.tiling->tile;
    for (; side >= tile; side /= 2, tiler->block_levels++) {
        Shape shape = tiler->grid.levels[tiler->block_levels];
        tiler->levels[tiler->block_levels].rows.buffer =
            exec_alloc_image(task->exec, resized(shape, side, min_size(side, shape.height)));
        max_tiles += (side / tile) * (side / tile);
    }
    max_tiles += open_wide_levels(tiler, task->exec, side);
    tiler->gatherer =
        (Gatherer){.input = tiler->levels[0].rows, .max_results = max_tiles, .take = take_block};
    return &tiler->gatherer;
}

// Only the first two and the last two tiles along a side can differ in size.
static size_t next_example(size_t index, size_t count) {
    return index == 1 && count > 4 ? count - 2 : index + 1;
}

static bool makes_ome_tiff(const Tiling *tiling, const Frame *frame) {
    return tiling->layout == LAYOUT_COG && frame->is_named_ome;
}

static void give_examples(const void *tiling, Task *task) {
    TileGrid grid = tile_grid_of(tiling, task->input.whole);
    if (grid.tile_count > MAX_TILES)
        fail(task->exec->report, "%zu tiles are more than the limit of %d; raise --tile",
             grid.tile_count, MAX_TILES);
    if (grid.tiling->layout == LAYOUT_XYZ && task->input.metadata.georeference)
        add_warning(
            task->exec->report,
            "these tiles follow the image's pixels and are not Web Mercator's, so they will not lie on a web map; --layout cog keeps the place");
    if (makes_ome_tiff(tiling, &task->input))
        task->tiled.planes = ome_plane_count(task->input.whole, task->input.metadata.roles);
    task->tiled.shape = task->input.whole;
    task->tiled.roles = task->input.metadata.roles;
    task->tiled.resolution = task->input.metadata.resolution;
    for (size_t level = 0; level < grid.level_count; level++) {
        RowWindow rows = {.buffer = task->input.pixels};
        rows.buffer.shape = grid.levels[level];
        size_t across = tiles_along(tiling, rows.buffer.shape.width),
               down = tiles_along(tiling, rows.buffer.shape.height);
        for (size_t row = 0; row < down; row = next_example(row, down))
            for (size_t column = 0; column < across; column = next_example(column, across))
                add_tile(task, &grid, &rows, 0,
                         (TileAddress){.level = level, .column = column, .row = row});
        if (is_kept_whole(&grid, level))
            add_tile(task, &grid, &rows, 0, (TileAddress){.level = level, .is_whole_level = true});
    }
}

const Operation cut_tiles_operation = {.effect = effect_of_cutting,
                                       .apply = give_examples,
                                       .leaves_input_unchanged = true,
                                       .gather = gather,
                                       .choose_block_side = choose_block_side,
                                       .gather_blocks = gather_blocks,
                                       .always_gathers = true};

static Image padded(const Tiling *tiling, const Frame *tile, Executor *exec) {
    Shape shape = tile->pixels.shape;
    if ((tiling->layout != LAYOUT_XYZ && tiling->layout != LAYOUT_COG) ||
        (shape.width == tiling->tile && shape.height == tiling->tile))
        return tile->pixels;
    Image whole = exec_alloc_image(exec, resized(shape, tiling->tile, tiling->tile));
    pad(exec, &whole, &tile->metadata, tiling->background, NULL);
    Image corner = image_window(&whole, 0, 0, shape.width, shape.height);
    exec_copy_image(exec, &corner, &tile->pixels);
    return whole;
}

// A viewer shows colour and alpha, and knows nothing of where the whole image lies. Samples are
// left as they are in a format for data.
static void prepare_for_viewer(Executor *exec, Frame *tile, const Codec *format) {
    Metadata *metadata = &tile->metadata;
    metadata->georeference = NULL;
    metadata->items = NULL;
    metadata->refusal = NULL;
    metadata->resolution = (Resolution){0};
    if (!palette_size(tile) && !(format && format->holds_bands))
        keep_picture(exec, tile,
                     sample_bytes(tile->whole.type) <= 2 &&
                         (!format || format->is_lossy || stores_alpha(format)));
}

static void add_frame(Task *task, Frame frame, const Codec *format) {
    Result *result = add_result(task, frame.pixels, NO_LEVEL);
    if (!result)
        return;
    result->frame = frame;
    result->format = format;
}

// Each plane keeps the list of all bands, for the file's description.
static void add_planes(Task *task, const Frame *tile) {
    for (size_t band = 0; band < tile->whole.channels && !failed(task->exec->report); band++) {
        Frame plane = *tile;
        plane.pixels = take_channels(task->exec, &tile->pixels, band, 1);
        plane.whole = plane.pixels.shape;
        plane.metadata.roles = (Roles){.colours = COLOURS_GREY};
        plane.name.tile.plane = band;
        add_frame(task, plane, NULL);
    }
}

static void finish_tile(const void *settings, Task *task) {
    const Tiling *tiling = settings;
    Frame tile = task->input;
    tile.pixels = padded(tiling, &tile, task->exec);
    tile.whole = tile.pixels.shape;
    if (tiling->layout != LAYOUT_COG)
        prepare_for_viewer(task->exec, &tile, task->format);
    if (makes_ome_tiff(tiling, &tile) && ome_plane_count(tile.whole, tile.metadata.roles) > 1)
        add_planes(task, &tile);
    else
        add_frame(task, tile, NULL);
    if (tiling->layout != LAYOUT_IIIF)
        return;
    const Codec *jpeg = codec_for_extension("jpg");
    if (task->format ? task->format == jpeg : tiles_suit_jpeg(tile.whole, &tile.metadata))
        return;
    // IIIF requires a JPEG of every tile.
    keep_picture(task->exec, &tile, true);
    if (tile.metadata.roles.alpha && !failed(task->exec->report))
        flatten_frame(task->exec, &tile, tiling->background);
    map_frame(task->exec, &tile, &(SampleMap){.kind = MAP_RESCALE, .type = SAMPLE_U8});
    tile.metadata.is_categorical = tile.metadata.stays_categorical = false;
    add_frame(task, tile, jpeg);
}

static Effect effect_of_finishing(const void *tiling, const Metadata *input) {
    return effect_of_painting(((const Tiling *)tiling)->background, input) == VALUES_COLOURED
               ? VALUES_COLOURED
               : VALUES_PICKED;
}

const Operation finish_tile_operation = {
    .effect = effect_of_finishing, .apply = finish_tile, .leaves_input_unchanged = true};
