#include "kernels/pyramid.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "commands/command.h"
#include "ops/halving.h"

typedef enum {
    INTERP_BILINEAR,
    INTERP_TRILINEAR,
} Interpolation;

enum {
    NOT_GIVEN = -1,
    ROUND_UP = 1,
    MAX_TILE = 8192,
    COG_TILE_STEP = 16,
    MAX_LEVELS = 65, // a side is below 2^64, and each level halves it
};

typedef struct {
    int64_t levels; // 0 is all
    int filter, interpolation, layout, rounding;
    int64_t tile, overlap;
    const char *iiif_base;
    bool viewer;
    bool no_base, srgb, alpha_weighted, mipmap, atlas;
    Size size;
    bool sizes_indices; // a palette image then goes by FILTER_NEAREST
} PyramidSettings;

static const char *const filter_names[] = {"box", "area", "nearest", "min", "max", "mode", NULL};
static const char *const interpolation_names[] = {"bilinear", "trilinear", NULL};

static const char *const rounding_names[] = {"down", "up", NULL};

typedef PyramidSettings Settings;

static const Option options[] = {
    OPTION("levels", INTEGER, levels, .value_name = "N",
           .help = "make N levels, counting the input as level 0 (default 0: all)",
           .max = INT64_MAX),
    OPTION("no-base", FLAG, no_base, .help = "leave level 0 unwritten"),
    OPTION("filter", CHOICE, filter, .help = "how a level comes from the one before (default box)",
           .choices = filter_names),
    OPTION("srgb", FLAG, srgb, .help = "average u8 and u16 colour in linear light"),
    OPTION("alpha-weighted", FLAG, alpha_weighted, .help = "weigh colour by alpha"),
    OPTION("mipmap", FLAG, mipmap, .help = "short for --filter area --srgb --alpha-weighted"),
    OPTION("atlas", FLAG, atlas, .help = "write all levels as one picture"),
    OPTION(
        "size", SIZE, size, .value_name = "WxH",
        .help =
            "write one image of this size, sampled from the nearest levels; for thumbnails see 'ncvtool resize'"),
    OPTION("interp", CHOICE, interpolation,
           .help = "how --size samples the levels (default bilinear)",
           .choices = interpolation_names),
    OPTION("round", CHOICE, rounding,
           .help = "up repeats an odd last row or column, where down cuts it (down; up for tiles)",
           .choices = rounding_names),
    OPTION("layout", CHOICE, layout,
           .help = "a file a level, or tiles (by -o: dzi for .dzi, cog for .tif, else files)",
           .choices = layout_names),
    OPTION("tile", INTEGER, tile, .value_name = "N",
           .help = "the side of a tile (dzi 254, xyz 256, else 512)", .min = 1, .max = MAX_TILE),
    OPTION("overlap", INTEGER, overlap, .value_name = "N",
           .help = "pixels added on the inner sides of a dzi tile (1)", .max = MAX_TILE),
    OPTION("iiif-base", TEXT, iiif_base, .value_name = "URL",
           .help = "what the id in info.json begins with"),
    OPTION("viewer", FLAG, viewer, .help = "also write a page that shows a dzi or xyz pyramid"),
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
                       "--size writes one image, not levels; leave out --size or %s", about_levels);
    if (!settings->size.width && settings->interpolation != NOT_GIVEN)
        return fail_as(report, FAILURE_USAGE, "--interp applies to --size only; add --size WxH");
    if (settings->no_base && settings->levels == 1)
        return fail_as(report, FAILURE_USAGE,
                       "--levels 1 is the input alone, which --no-base leaves out; "
                       "ask for 2 or more");
    return true;
}

static TileLayout layout_named_by(const PyramidSettings *settings, const Invocation *invocation) {
    const char *output = invocation->output, *dot = output ? strrchr(output, '.') : NULL;
    if (!dot || settings->size.width || settings->atlas || strstr(output, "{level}"))
        return LAYOUT_FILES;
    // With --format, release 0.1.0 wrote levels under a name of any extension.
    if (strcasecmp(dot, ".dzi") == 0)
        return invocation->has_format && (settings->levels || settings->no_base) ? LAYOUT_FILES
                                                                                 : LAYOUT_DZI;
    return strcasecmp(dot, ".tif") == 0 || strcasecmp(dot, ".tiff") == 0 ? LAYOUT_COG
                                                                         : LAYOUT_FILES;
}

// The first option that was given, and that the layout has no use for.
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
        {is_tiled && settings->rounding == 0, "--round down"},
        {!is_tiled && settings->tile, "--tile"},
        {layout != LAYOUT_DZI && settings->overlap != NOT_GIVEN, "--overlap"},
        {layout != LAYOUT_IIIF && settings->iiif_base, "--iiif-base"},
        {layout != LAYOUT_DZI && layout != LAYOUT_XYZ && settings->viewer, "--viewer"},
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
    Tiling *tiling = &invocation->tiling;
    *tiling = (Tiling){.layout = layout,
                       .tile = settings->tile ? (size_t)settings->tile : usual_tiles[layout],
                       .overlap = settings->overlap == NOT_GIVEN ? layout == LAYOUT_DZI
                                                                 : (size_t)settings->overlap,
                       .reduction = {.filter = filter,
                                     .srgb = settings->srgb,
                                     .alpha_weighted = filter_averages(filter)},
                       .chooses_filter = !has_filter,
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
    invocation->writes_levels = false;
    invocation->loses_places = true;
    return true;
}

static bool prepare(void *context, Invocation *invocation, Report *report) {
    PyramidSettings *settings = context;
    bool has_filter = settings->filter != NOT_GIVEN || settings->mipmap || settings->srgb ||
                      settings->alpha_weighted;
    settings->sizes_indices = settings->size.width && !has_filter;
    if (settings->filter == NOT_GIVEN)
        settings->filter = settings->mipmap ? FILTER_AREA : FILTER_BOX;
    if (settings->mipmap)
        settings->srgb = settings->alpha_weighted = true;
    invocation->writes_levels = !settings->atlas && !settings->size.width;
    invocation->loses_places = settings->atlas;
    return check_filter(settings, report) && check_results(settings, report) &&
           plan_tiling(settings, has_filter, invocation, report);
}

// Level 0 is the input. The others have only their shapes until they are given memory.
typedef struct {
    Image levels[MAX_LEVELS];
    size_t count;
    HalvingRule rule;
} Levels;

static Levels all_levels(const PyramidSettings *settings, const Frame *frame) {
    const Image *input = &frame->pixels;
    Filter filter =
        settings->sizes_indices && palette_size(frame) ? FILTER_NEAREST : (Filter)settings->filter;
    bool rounds_up = settings->rounding == ROUND_UP;
    Reduction reduction = {.filter = rounds_up && filter == FILTER_AREA ? FILTER_BOX : filter,
                           .srgb = settings->srgb,
                           .alpha_weighted =
                               settings->alpha_weighted && !frame->metadata.has_extra_band};
    Levels stack = {
        .levels = {*input},
        .count = 1,
        .rule = {.reduction = reduction, .rounds_up = rounds_up, .nodata = frame->metadata.nodata}};
    for (Shape shape = input->shape; can_halve(shape, rounds_up ? FILTER_AREA : filter);)
        stack.levels[stack.count++].shape = shape = rounds_up ? halved_up(shape) : halved(shape);
    return stack;
}

static void keep_levels_asked_for(Levels *stack, const PyramidSettings *settings, Report *report) {
    Shape base = stack->levels[0].shape;
    if (settings->levels > (int64_t)stack->count)
        add_warning(report, "a %zux%zu image has %zu level%s, not %" PRId64, base.width,
                    base.height, stack->count, stack->count == 1 ? "" : "s", settings->levels);
    else if (settings->levels)
        stack->count = (size_t)settings->levels;
    if (settings->no_base && stack->count == 1)
        add_warning(report,
                    "a %zux%zu image has only level 0, so --no-base leaves nothing to write",
                    base.width, base.height);
}

static void build_levels(Executor *exec, Levels *stack) {
    for (size_t level = 1; level < stack->count; level++)
        if (!stack->levels[level].data)
            stack->levels[level] = exec_alloc_image(exec, stack->levels[level].shape);
    make_levels(exec, stack->levels, stack->count, &stack->rule);
}

// Level `first` at the left and the rest down its right side, each made in its place.
static void make_atlas(Task *task, Levels *stack, size_t first) {
    Shape left = stack->levels[first].shape;
    size_t column_width = 0, column_height = 0;
    if (!ARRAY_RESERVE(task->places, stack->count, task->exec->report))
        return;
    task->places.items[task->places.count++] =
        (AtlasPlace){.level = first, .x = 0, .y = 0, .width = left.width, .height = left.height};
    for (size_t level = first + 1; level < stack->count; level++) {
        Shape shape = stack->levels[level].shape;
        task->places.items[task->places.count++] = (AtlasPlace){.level = level,
                                                                .x = left.width,
                                                                .y = column_height,
                                                                .width = shape.width,
                                                                .height = shape.height};
        column_width = max_size(column_width, shape.width);
        column_height += shape.height;
    }
    Image atlas = exec_alloc_image(
        task->exec, resized(left, left.width + column_width, max_size(left.height, column_height)));
    exec_set_bytes(task->exec, atlas.data, 0, atlas.pitch * atlas.shape.height);
    for (size_t level = first; level < stack->count; level++) {
        AtlasPlace place = task->places.items[level - first];
        Image window = image_window(&atlas, place.x, place.y, place.width, place.height);
        if (level == 0)
            exec_copy_image(task->exec, &window, &task->input.pixels);
        else
            stack->levels[level] = window;
    }
    build_levels(task->exec, stack);
    add_result(task, atlas, NO_LEVEL);
}

static void add_scaled_result(Task *task, Image image, int level, double across, double down) {
    Result *result = add_result(task, image, level);
    if (!result)
        return;
    placement_scale(&result->frame.placement, across, down);
    placement_crop(&result->frame.placement, area_of_image(image.shape));
}

static void add_stretched_result(Task *task, Image image, int level) {
    Shape base = task->input.whole;
    add_scaled_result(task, image, level, (double)image.shape.width / (double)base.width,
                      (double)image.shape.height / (double)base.height);
}

static bool covers(Shape shape, Size size) {
    return shape.width >= size.width && shape.height >= size.height;
}

// 1 at the scale of level `upper`, falling to 0 at half that scale.
static double trilinear_share(Shape base, Size size, size_t upper) {
    double scale =
        ((double)size.width / (double)base.width + (double)size.height / (double)base.height) / 2;
    return fmin(fmax(ldexp(scale, (int)upper + 1) - 1, 0), 1);
}

static void make_size(Task *task, Levels *stack, const PyramidSettings *settings) {
    Executor *exec = task->exec;
    Shape base = task->input.pixels.shape;
    Size size = settings->size;
    if (!covers(base, size)) {
        fail(exec->report, "--size %zux%zu exceeds the image's %zux%zu; a pyramid only shrinks",
             size.width, size.height, base.width, base.height);
        return;
    }
    size_t upper = 0;
    while (upper + 1 < stack->count && covers(stack->levels[upper + 1].shape, size))
        upper++;
    Shape wanted = resized(base, size.width, size.height);
    bool is_level = same_shape(stack->levels[upper].shape, wanted);
    bool mixes = settings->interpolation == INTERP_TRILINEAR && upper + 1 < stack->count;
    double share = mixes && !is_level ? trilinear_share(base, size, upper) : 1;
    stack->count = upper + (share < 1 ? 2 : 1);
    if (is_level) {
        build_levels(exec, stack);
        add_stretched_result(task, stack->levels[upper], NO_LEVEL);
        return;
    }

    if (filter_averages(stack->rule.reduction.filter) &&
        sample_to_skip(stack->rule.nodata, base.type, &(SkippedSample){0}))
        add_warning(
            exec->report,
            "--size blends the no-data value with its neighbours; use --filter nearest, or the size of a level");
    Image target = exec_alloc_image(exec, wanted);
    size_t mark = exec_mark(exec);
    build_levels(exec, stack);
    Reduction reduction = stack->rule.reduction;
    Resampling job = {.upper = stack->levels[upper],
                      .lower = stack->levels[stack->count - 1],
                      .target = target,
                      .upper_share = share,
                      .takes_nearest = !filter_averages(reduction.filter),
                      .alpha_weighted = reduction.alpha_weighted && has_alpha(base),
                      .curve = reduction.srgb ? srgb_curve(base.type) : NULL};
    KERNELS(exec, pyramid)->resample(exec, &job);
    exec_release(exec, mark);
    add_stretched_result(task, target, NO_LEVEL);
}

static void apply(const void *context, Task *task) {
    const PyramidSettings *settings = context;
    Levels stack = all_levels(settings, &task->input);
    task->keeps_profile = task->keeps_maxval = true;
    task->keeps_palette = !filter_averages(stack.rule.reduction.filter);
    if (palette_size(&task->input) && !task->keeps_palette)
        add_warning(task->exec->report,
                    "averaging palette indices gives other labels; use --filter nearest or mode");
    if (settings->size.width) {
        make_size(task, &stack, settings);
        return;
    }
    keep_levels_asked_for(&stack, settings, task->exec->report);
    size_t first = settings->no_base;
    if (settings->atlas && first < stack.count) {
        make_atlas(task, &stack, first);
        return;
    }
    build_levels(task->exec, &stack);
    for (size_t level = first; level < stack.count; level++) {
        double scale = ldexp(1, -(int)level);
        if (stack.rule.reduction.filter == FILTER_AREA)
            add_stretched_result(task, stack.levels[level], (int)level);
        else
            add_scaled_result(task, stack.levels[level], (int)level, scale, scale);
    }
}

static const PyramidSettings defaults = {.filter = NOT_GIVEN,
                                         .interpolation = NOT_GIVEN,
                                         .layout = NOT_GIVEN,
                                         .rounding = NOT_GIVEN,
                                         .overlap = NOT_GIVEN};

static const Command pyramid_command = {
    .name = "pyramid",
    .summary = "halve an image again and again: pyramids, tiles and mipmaps",
    .usage = "[OPTION]... INPUT...",
    .examples = "ncvtool pyramid photo.png --levels 5\n"
                "ncvtool pyramid photo.png -o photo.dzi --viewer\n"
                "ncvtool pyramid sprite.png --mipmap --atlas -o sprite_mips.png\n"
                "ncvtool pyramid labels.png --filter mode --no-base -o levels/",
    .options = options,
    .defaults = &defaults,
    .settings_size = sizeof(PyramidSettings),
    .prepare = prepare,
    .operation = &(const Operation){.apply = apply, .only_reads = true},
    .ends_chain = true,
};
REGISTER_COMMAND(pyramid_command);
