#include <string.h>
#include <strings.h>

#include "base/paths.h"
#include "commands/command.h"
#include "ops/pyramid.h"
#include "ops/tiles.h"

enum {
    NOT_GIVEN = -1,
    MAX_TILE = 8192,
    COG_TILE_STEP = 16,
};

static const char *const filter_names[] = {"box", "area", "nearest", "min", "max", "mode", NULL};
static const char *const interpolation_names[] = {"bilinear", "trilinear", NULL};

static const char *const rounding_names[] = {"down", "up", NULL};

typedef PyramidSettings Settings;

static const Option options[] = {
    OPTION("levels", INTEGER, levels, .value_name = "N",
           .help = "make N levels, counting the input as level 0 (default: all)", .max = INT64_MAX),
    OPTION("no-base", FLAG, no_base, .help = "do not write level 0"),
    OPTION("filter", CHOICE, filter,
           .help = "the filter that halves a level (box; mode for a palette or "
                   "--categorical; area for --size)",
           .choices = filter_names),
    OPTION("srgb", FLAG, srgb, .help = "average u8 and u16 colour in linear light"),
    OPTION("alpha-weighted", FLAG, alpha_weighted, .is_rare = true,
           .help = "treat the last of an NPY file's 2 or 4 bands as alpha, and weight colour"
                   " by it"),
    OPTION("mipmap", FLAG, mipmap, .help = "short for --filter area --srgb --alpha-weighted"),
    OPTION("atlas", FLAG, atlas, .help = "write all levels as one picture"),
    OPTION(
        "size", SIZE, size, .value_name = "WxH",
        .help =
            "write one image of this size, sampled from the nearest levels; for thumbnails see 'ncvtool resize'"),
    OPTION("interp", CHOICE, interpolation, .is_rare = true,
           .help = "how --size samples the levels (default bilinear)",
           .choices = interpolation_names),
    OPTION("round", CHOICE, rounding, .is_rare = true,
           .help = "drop an odd last row or column (down), or repeat it (up; the default for"
                   " tiles)",
           .choices = rounding_names),
    OPTION("layout", CHOICE, layout,
           .help = "write one file per level, or tiles (dzi if -o ends in .dzi, cog for "
                   ".tif, else files)",
           .choices = layout_names),
    OPTION("tile", INTEGER, tile, .value_name = "N",
           .help = "the side of a tile (dzi 254, xyz 256, else 512)", .min = 1, .max = MAX_TILE),
    OPTION("overlap", INTEGER, overlap, .value_name = "N",
           .help = "pixels added on the inner sides of a dzi tile (1)", .max = MAX_TILE),
    OPTION("iiif-base", TEXT, iiif_base, .is_rare = true, .value_name = "URL",
           .help = "the URL at which the output folder will be served"),
    OPTION("viewer", FLAG, viewer,
           .help = "also write a page that shows the tiles of dzi, iiif or xyz"),
    {0},
};

static bool check_filter(const PyramidSettings *settings, Report *report) {
    const char *name = filter_names[settings->filter];
    if (settings->mipmap && settings->filter != FILTER_AREA)
        return fail_as(report, FAILURE_USAGE,
                       "--mipmap means --filter area, not %s; leave one of them out", name);
    if ((settings->srgb || settings->alpha_weighted) && !filter_averages((Filter)settings->filter))
        return fail_as(report, FAILURE_USAGE,
                       "%s changes how pixels are averaged, and --filter %s does not average; "
                       "use --filter box or area",
                       settings->srgb ? "--srgb" : "--alpha-weighted", name);
    return true;
}

static bool check_results(const PyramidSettings *settings, Report *report) {
    const char *about_levels = settings->atlas     ? "--atlas"
                               : settings->no_base ? "--no-base"
                               : settings->levels  ? "--levels"
                                                   : NULL;
    if (settings->size.width && about_levels)
        return fail_as(report, FAILURE_USAGE,
                       "--size writes one image, not levels; leave out either --size or %s",
                       about_levels);
    if (!settings->size.width && settings->interpolation != NOT_GIVEN)
        return fail_as(report, FAILURE_USAGE, "--interp applies to --size only; add --size WxH");
    if (settings->no_base && settings->levels == 1)
        return fail_as(report, FAILURE_USAGE,
                       "--levels 1 is the input alone, which --no-base leaves out; "
                       "ask for 2 or more");
    return true;
}

static TileLayout layout_named_by(const PyramidSettings *settings, const Invocation *invocation) {
    const char *output = invocation->request->output, *dot = output ? strrchr(output, '.') : NULL;
    if (!dot || settings->size.width || settings->atlas || strstr(output, "{level}"))
        return LAYOUT_FILES;
    if (strcasecmp(dot, ".dzi") == 0)
        return LAYOUT_DZI;
    return strcasecmp(dot, ".tif") == 0 || strcasecmp(dot, ".tiff") == 0 ? LAYOUT_COG
                                                                         : LAYOUT_FILES;
}

// Returns the first option that was given although the layout has no use for it, or NULL.
static const char *unfit_option(const PyramidSettings *settings, TileLayout layout) {
    bool is_tiled = layout != LAYOUT_FILES;
    const struct {
        bool is_unfit;
        const char *name;
    } checks[] = {
        {is_tiled && settings->levels, "--levels"},
        {is_tiled && settings->no_base, "--no-base"},
        {is_tiled && settings->atlas, "--atlas"},
        {is_tiled && settings->size.width, "--size"},
        {is_tiled && settings->rounding == ROUND_DOWN, "--round down"},
        {!is_tiled && settings->tile, "--tile"},
        {layout != LAYOUT_DZI && settings->overlap != NOT_GIVEN, "--overlap"},
        {layout != LAYOUT_IIIF && settings->iiif_base, "--iiif-base"},
        {(!is_tiled || layout == LAYOUT_COG) && settings->viewer, "--viewer"},
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (checks[i].is_unfit)
            return checks[i].name;
    return NULL;
}

static bool plan_tiling(const PyramidSettings *settings, bool has_filter, Invocation *invocation,
                        Report *report) {
    static const size_t usual_tiles[] = {
        [LAYOUT_DZI] = 254, [LAYOUT_IIIF] = 512, [LAYOUT_XYZ] = 256, [LAYOUT_COG] = 512};
    TileLayout layout = settings->layout == NOT_GIVEN ? layout_named_by(settings, invocation)
                                                      : (TileLayout)settings->layout;
    if (unfit_option(settings, layout))
        return fail_as(report, FAILURE_USAGE,
                       "%s does not go with --layout %s; leave it out, or choose another layout",
                       unfit_option(settings, layout), layout_names[layout]);
    if (layout == LAYOUT_FILES)
        return true;
    Filter filter = settings->filter == FILTER_AREA ? FILTER_BOX : (Filter)settings->filter;
    Tiling *tiling = &invocation->declared->results.tiling;
    *tiling = (Tiling){.layout = layout,
                       .tile = settings->tile ? (size_t)settings->tile : usual_tiles[layout],
                       .overlap = settings->overlap == NOT_GIVEN ? layout == LAYOUT_DZI
                                                                 : (size_t)settings->overlap,
                       .reduction = {.filter = filter,
                                     .srgb = settings->srgb,
                                     .alpha_weighted = filter_averages(filter)},
                       .chooses_filter = !has_filter && !settings->averages,
                       .background = invocation->request->background,
                       .iiif_base = settings->iiif_base,
                       .has_viewer = settings->viewer};
    if (tiling->overlap > tiling->tile)
        return fail_as(report, FAILURE_USAGE, "--overlap is more than the tile's side of %zu",
                       tiling->tile);
    if (layout == LAYOUT_COG && tiling->tile % COG_TILE_STEP)
        return fail_as(report, FAILURE_USAGE, "--tile has to be a multiple of %d in a TIFF",
                       COG_TILE_STEP);
    if (layout == LAYOUT_IIIF && !settings->iiif_base)
        add_warning(
            report,
            "the id in info.json has to be a URI, or viewers will not find the tiles; give --iiif-base the URL at which the output folder will be served");
    else if (layout == LAYOUT_IIIF && strncasecmp(settings->iiif_base, "http://", 7) != 0 &&
             strncasecmp(settings->iiif_base, "https://", 8) != 0)
        add_warning(
            report,
            "the id in info.json has to be a URI, but --iiif-base does not start with http:// or https://");
    invocation->steps[0] = (Step){.operation = &cut_tiles_operation, .settings = tiling};
    invocation->steps[1] = (Step){.operation = &finish_tile_operation, .settings = tiling};
    invocation->declared->names.by_level = false;
    invocation->declared->boxes.cannot_follow = true;
    return true;
}

static bool prepare(void *context, Invocation *invocation, Report *report) {
    PyramidSettings *settings = context;
    bool has_filter = settings->filter != NOT_GIVEN || settings->mipmap;
    settings->averages = settings->srgb || settings->alpha_weighted;
    settings->has_filter = has_filter;
    if (settings->filter == NOT_GIVEN)
        settings->filter = settings->mipmap ? FILTER_AREA : FILTER_BOX;
    if (settings->mipmap)
        settings->srgb = settings->alpha_weighted = true;
    invocation->declared->inputs.expects_alpha = settings->alpha_weighted;
    invocation->declared->names.by_level = !settings->atlas && !settings->size.width;
    invocation->declared->boxes.cannot_follow = settings->atlas;
    return check_filter(settings, report) && check_results(settings, report) &&
           plan_tiling(settings, has_filter, invocation, report);
}

static const PyramidSettings defaults = {.filter = NOT_GIVEN,
                                         .interpolation = NOT_GIVEN,
                                         .layout = NOT_GIVEN,
                                         .rounding = NOT_GIVEN,
                                         .overlap = NOT_GIVEN};

static const Command pyramid_command = {
    .name = "pyramid",
    .summary = "halve an image repeatedly, into pyramid levels, tiles or mipmaps",
    .usage = "[OPTION]... INPUT...",
    .examples = "ncvtool pyramid photo.png --levels 5\n"
                "ncvtool pyramid photo.png -o photo.dzi --viewer\n"
                "ncvtool pyramid sprite.png --mipmap --atlas -o sprite_mips.png\n"
                "ncvtool pyramid labels.png --filter mode --no-base -o levels/",
    .options = options,
    .defaults = &defaults,
    .settings_size = sizeof(PyramidSettings),
    .prepare = prepare,
    .operation = &pyramid_operation,
    .ends_chain = true,
};
REGISTER_COMMAND(pyramid_command);
