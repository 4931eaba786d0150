#include "run/tiled_item.h"

#include <string.h>

#include "codec/encode.h"
#include "codec/source.h"
#include "codec/tiff/chunk.h"
#include "flow/tiler.h"
#include "inputs/reading.h"
#include "ops/background.h"
#include "ops/halving.h"
#include "outputs/files/finished.h"
#include "outputs/files/in_place.h"
#include "outputs/files/old_file.h"
#include "outputs/pages/descriptors.h"
#include "outputs/sinks/cog_sink.h"
#include "outputs/sinks/tile_folder.h"

enum {
    MAX_TILES = 1 << 26,
};

typedef struct {
    Item *item;
    const Input *input;
    Result base; // what the steps before the pyramid give
    TileGrid grid;
    TileJob job;
    PyramidPlaces places;
} Pyramid;

static bool choose_format(TileStyle *style, Shape shape, Report *report) {
    const Flow *flow = style->flow;
    if (style->grid->tiling->layout == LAYOUT_COG)
        return tiff_can_hold(&flow->write, resized(shape, 1, 1), report);
    const Tiling *tiling = style->grid->tiling;
    size_t side =
        tiling->layout == LAYOUT_IIIF ? 2 * tiling->tile : tiling->tile + 2 * tiling->overlap;
    shape = resized(shape, min_size(side, max_size(shape.width, tiling->tile)),
                    min_size(side, max_size(shape.height, tiling->tile)));
    bool is_photo =
        shape.type == SAMPLE_U8 && !has_alpha(shape) && !style->metadata.palette.colours.size;
    style->format = flow->format ? flow->format : codec_for_extension(is_photo ? "jpg" : "png");
    shape.channels -= needs_flattening(flow->background, style->format, shape);
    if (style->metadata.maxval && !style->format->states_maxval)
        add_warning(
            report,
            "white is %u here, which %s cannot say, so the tiles look dark; stretch it first with `ncvtool convert --rescale`",
            style->metadata.maxval, style->format->name);
    // Viewers show no format but TIFF that holds what PNG cannot.
    if (default_format(shape) != codec_for_extension("png") &&
        !format_holds_samples(style->format, shape, "a TIFF with --layout cog", report))
        return false;
    return format_can_hold(style->format, shape, report);
}

static bool choose_style(Pyramid *pyramid, Report *report) {
    const Piece *piece = &pyramid->item->piece;
    const Tiling *tiling = &pyramid->item->run->job->invocation.tiling;
    const Frame *frame = &pyramid->base.frame;
    pyramid->base.frame = chain_describe(piece->chain, piece_input(piece), report);
    if (failed(report))
        return false;
    pyramid->grid = tile_grid_of(tiling, frame->whole);
    pyramid->job.nodata = frame->metadata.nodata;
    pyramid->job.has_palette = palette_size(frame) > 0;
    TileStyle *style = &pyramid->job.style;
    Shape shape = pyramid->grid.levels[0];
    *style = (TileStyle){.flow = piece->flow, .grid = &pyramid->grid, .metadata = frame->metadata};
    if (style->metadata.palette.colours.size && !tiling->chooses_filter &&
        filter_averages(tiling->reduction.filter)) {
        add_warning(report,
                    "averaging palette indices gives other labels; use --filter nearest or mode");
        style->metadata.palette = (Palette){0};
    }
    SkippedSample skipped;
    if (style->flow->background)
        value_to_pixel(style->flow->background, shape, frame->metadata.maxval, &style->padding,
                       report);
    else if (sample_to_skip(frame->metadata.nodata, shape.type, &skipped))
        for (size_t c = 0; c < shape.channels; c++)
            memcpy(style->padding.bytes + c * sample_bytes(shape.type), &skipped.bits,
                   sample_bytes(shape.type));
    if (pyramid->grid.tile_count > MAX_TILES)
        return fail(report, "%zu tiles are more than the limit of %d; raise --tile",
                    pyramid->grid.tile_count, MAX_TILES);
    return !failed(report) && choose_format(style, shape, report);
}

static bool join_path(char path[PATH_MAX], const char *name, const char *ending) {
    return snprintf(path, PATH_MAX, "%s%s", name, ending) < PATH_MAX;
}

static bool find_paths(Pyramid *pyramid, Report *report) {
    const Tiling *tiling = pyramid->grid.tiling;
    PyramidPlaces *places = &pyramid->places;
    char *page = places->paths[PYRAMID_PAGE];
    bool has_file = *layout_extension(tiling->layout), is_dzi = tiling->layout == LAYOUT_DZI;
    bool fits = naming_expand(&pyramid->item->run->naming, pyramid->input, &pyramid->base,
                              layout_extension(tiling->layout), places->name);
    if (has_file) {
        join_path(places->paths[PYRAMID_FILE], places->name, "");
        *(char *)path_suffix(places->name) = '\0';
    }
    if (tiling->layout != LAYOUT_COG)
        fits = fits &&
               join_path(places->paths[PYRAMID_FOLDER], places->name, has_file ? "_files" : "");
    if (is_dzi || tiling->layout == LAYOUT_XYZ)
        fits = fits && join_path(page, places->name, ".html");
    // An earlier page would point at tiles that are gone, so it is written again unasked.
    if (*page && !tiling->has_viewer &&
        !(old_file_contains(page, VIEWER_SIGNATURE) &&
          old_file_contains(page, VIEWER_LAYOUT(is_dzi))))
        *page = '\0';
    return fits || fail(report, "the output's path is too long");
}

static bool list_output(Outcome *outcome, const char *path, const char *ending, Shape shape) {
    Output output = {.shape = shape, .level = NO_LEVEL};
    if (!ARRAY_RESERVE(outcome->outputs, 1, &outcome->report) ||
        asprintf(&output.path, "%s%s", path, ending) < 0)
        return fail_out_of_memory(&outcome->report);
    outcome->outputs.items[outcome->outputs.count++] = output;
    return true;
}

static bool list_outputs(Pyramid *pyramid) {
    Outcome *outcome = &pyramid->item->outcome;
    AtlasPlaces *places = &pyramid->item->piece.task.places;
    const char *file = pyramid->places.paths[PYRAMID_FILE],
               *page = pyramid->places.paths[PYRAMID_PAGE];
    const TileGrid *grid = &pyramid->grid;
    while (outcome->outputs.count)
        free(outcome->outputs.items[--outcome->outputs.count].path);
    places->count = 0;
    outcome->tile_count = grid->tile_count;
    for (size_t level = 0; level < grid->level_count; level++)
        (void)ARRAY_APPEND(
            *places,
            ((AtlasPlace){level, 0, 0, grid->levels[level].width, grid->levels[level].height}),
            &outcome->report);
    return list_output(outcome, *file ? file : pyramid->places.paths[PYRAMID_FOLDER],
                       grid->tiling->layout == LAYOUT_IIIF ? "/info.json" : "", grid->levels[0]) &&
           (!*page || list_output(outcome, page, "", grid->levels[0]));
}

static bool is_done_already(const Pyramid *pyramid) {
    const TileStyle *style = &pyramid->job.style;
    const TileGrid *grid = &pyramid->grid;
    bool has_palette = style->metadata.palette.colours.size > 0, is_done = true;
    Shape pixels = grid->levels[0];
    pixels.channels -= needs_flattening(style->flow->background, style->format, pixels);
    if (style->format)
        return tile_folder_is_finished(grid, style->format, pixels, has_palette, &pyramid->places);
    for (size_t level = 0; level < grid->level_count && is_done; level++)
        is_done = is_finished_image(pyramid->places.paths[PYRAMID_FILE],
                                    (PlannedImage){.format = codec_for_extension("tif"),
                                                   .shape = grid->levels[level],
                                                   .has_palette = has_palette,
                                                   .page = level,
                                                   .tile = grid->tiling->tile});
    return is_done;
}

static bool check_file(Pyramid *pyramid, size_t place, bool is_named, const char *signature,
                       Report *report) {
    const char *path = pyramid->places.paths[place];
    Destination *destination = &pyramid->places.destinations[place];
    if (!*path)
        return true;
    *destination = destination_at(path, is_named);
    destination->signature = signature;
    return destination_check(destination, &pyramid->item->run->guard, pyramid->input, report) &&
           (!destination->exists || S_ISREG(destination->status.st_mode) ||
            fail_at(report, path, 0, "cannot write: it is not a regular file")) &&
           (destination->replacement != REPLACES_OWN_INPUT ||
            check_no_page_is_lost(&pyramid->item->piece.source, report));
}

static bool check_places(Pyramid *pyramid, Report *report) {
    Run *run = pyramid->item->run;
    const char *folder = pyramid->places.paths[PYRAMID_FOLDER];
    pyramid->places.may_replace_foreign_tiles = run->naming.is_named || run->job->force;
    struct stat status;
    return check_file(pyramid, PYRAMID_FILE, run->naming.is_named, *folder ? DZI_SIGNATURE : NULL,
                      report) &&
           check_file(pyramid, PYRAMID_PAGE, false, VIEWER_SIGNATURE, report) &&
           (!*folder || lstat(folder, &status) != 0 ||
            (check_earlier_pyramid(&pyramid->places, pyramid->grid.tiling->layout, report) &&
             guard_allows_removing(&run->guard, folder, report)));
}

// False if there is nothing more to do.
static bool plan(Pyramid *pyramid, bool on_gpu) {
    Item *item = pyramid->item;
    Outcome *outcome = &item->outcome;
    Report *report = &outcome->report;
    if (!choose_style(pyramid, report) || !find_paths(pyramid, report) || !list_outputs(pyramid))
        return false;
    do {
        pyramid->job.style.flow = item->piece.flow;
        item->needs = tiler_count(&pyramid->job, on_gpu);
        item->needs.host_heap += item_held_file_bytes(item);
        if (pyramid->grid.tiling->layout == LAYOUT_COG)
            item->needs.host_heap += cog_index_bytes(&pyramid->grid);
    } while (item_shed_threads(item));
    outcome->peak_bytes = item_peak_bytes(item);
    outcome->skipped = item->run->job->skip_existing && is_done_already(pyramid);
    return !failed(report) && !outcome->skipped && check_places(pyramid, report) &&
           !item->run->job->dry_run;
}

static void run(Pyramid *pyramid, Room room) {
    Item *item = pyramid->item;
    Report *report = &item->outcome.report;
    TileStyle *style = &pyramid->job.style;
    if (!source_can_stream(&item->piece.source) &&
        !(read_all_of_input(pyramid->input, &item->file, &item->piece.source, report) &&
          choose_style(pyramid, report)))
        return;
    style->sink = style->format
                      ? tile_folder_open(&pyramid->grid, style->format, &pyramid->places, report)
                      : cog_sink_open(style, &pyramid->places.destinations[PYRAMID_FILE], report);
    if (!style->sink)
        return;
    Arenas arenas = item_open_arenas(item, room);
    end_stage(&item->outcome.clock, STAGE_RESERVE);
    if (!failed(report))
        tiler_run(&pyramid->job, arenas);
    item_close_arenas(item);
    file_check_unchanged(&item->file, report);
    style->sink->close(style->sink, report);
    end_stage(&item->outcome.clock, STAGE_WRITE);
}

bool item_cut_into_tiles(Item *item, Workspace *workspace, bool on_gpu) {
    Outcome *outcome = &item->outcome;
    outcome->report.failure = FAILURE_NONE;
    outcome->report.names_its_file = false;
    outcome->on_gpu = on_gpu;
    item_use_all_threads(item);
    Pyramid pyramid = {.item = item,
                       .input = &item->run->inputs.items[item->index],
                       .job = {.piece = &item->piece, .observer = item_strip_observer(item)}};
    Room room;
    if (!plan(&pyramid, on_gpu))
        return true;
    if (!workspace_make_room(workspace, &item->needs, &room, &outcome->report))
        return false;
    run(&pyramid, room);
    return true;
}
