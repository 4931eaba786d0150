#include "ops/crop.h"
#include "commands/box_options.h"
#include "commands/rect_option.h"

typedef CropSettings Settings;

static const Option options[] = {
    OPTION("rect", TEXT, rect_text, .value_name = "X,Y,W,H",
           .help = "this part, clipped to the image"),
    OPTION("center", SIZE, center, .value_name = "WxH", .help = "crop WxH from the centre"),
    OPTION("grid", SIZE, grid, .value_name = "WxH",
           .help = "tiles of this size; the last of a row or column ends at the edge"),
    OPTION("overlap", INTEGER, overlap, .value_name = "N",
           .help = "pixels that neighbouring tiles share (0)", .max = INT64_MAX),
    OPTION("each", PATH, each_path, .value_name = "RECTS", .help = "one result for each box"),
    OPTION("margin", NUMBER, margin, .value_name = "F",
           .help = "grow each box on each side by F of its size (0)"),
    BOX_SOURCE_OPTIONS,
    {0},
};

static bool check_options(const CropSettings *settings, Report *report) {
    int given = !!settings->rect_text + !!settings->center.width + !!settings->grid.width +
                !!settings->each_path;
    if (given != 1)
        return fail_as(report, FAILURE_USAGE,
                       "crop takes %s of --rect, --center, --grid and --each",
                       given ? "only one" : "one");
    if (settings->overlap >= 0 && !settings->grid.width)
        return fail_as(report, FAILURE_USAGE, "--overlap is for --grid; leave it out");
    if (settings->overlap > 0 &&
        (size_t)settings->overlap >= min_size(settings->grid.width, settings->grid.height))
        return fail_as(report, FAILURE_USAGE, "--overlap has to be less than the sides of --grid");
    if (!isnan(settings->margin) && !settings->each_path)
        return fail_as(report, FAILURE_USAGE, "--margin is for --each; leave it out");
    return !(settings->margin <= -0.5) ||
           fail_as(report, FAILURE_USAGE,
                   "--margin %g would leave nothing of a box; give more than -0.5",
                   settings->margin);
}

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    CropSettings *settings = opaque;
    if (!check_options(settings, report) ||
        (settings->rect_text && !parse_rect(settings->rect_text, &settings->rect, report)))
        return false;
    if (settings->rect_text && area_is_empty(settings->rect))
        return fail_as(report, FAILURE_USAGE,
                       "--rect %s is empty; give a width and a height from 1 up",
                       settings->rect_text);
    settings->overlap = settings->overlap < 0 ? 0 : settings->overlap;
    settings->margin = isnan(settings->margin) ? 0 : settings->margin;
    settings->min_visible = invocation->request->min_visible;
    settings->max_pixels = invocation->request->read.max_pixels;
    invocation->declared->results.keeps_format = invocation->declared->names.has_corners = true;
    invocation->declared->names.by_corner |= settings->grid.width > 0;
    if (!settings->each_path)
        return true;
    invocation->declared->names.by_number = invocation->declared->names.has_classes = true;
    return box_source_open(&settings->source, settings->each_path, invocation, report);
}

static bool survey(void *opaque, const InputName *inputs, size_t count, Report *report) {
    CropSettings *settings = opaque;
    return !settings->each_path || box_source_survey(&settings->source, inputs, count, report);
}

static void conclude(void *opaque, Report *report) {
    const CropSettings *settings = opaque;
    if (settings->each_path)
        box_source_conclude(&settings->source, report);
}

static void release(void *settings) {
    box_source_close(&((CropSettings *)settings)->source);
}

static const Command crop_command = {
    .name = "crop",
    .summary = "cut out a rectangle, a grid of tiles, or each box",
    .usage = "INPUT... --rect X,Y,W,H | --center WxH | --grid WxH | --each RECTS",
    .examples = "ncvtool crop photo.png --rect 10,20,100,50\n"
                "ncvtool crop photo.png --grid 64x64 --overlap 8 -o tiles/\n"
                "ncvtool crop images/ --each coco.json -o 'crops/{class}/{stem}_{n}.jpg'",
    .options = options,
    .defaults =
        &(const CropSettings){.source = {BOX_SOURCE_DEFAULTS}, .overlap = -1, .margin = NAN},
    .settings_size = sizeof(CropSettings),
    .prepare = prepare,
    .operation = &crop_operation,
    .survey = survey,
    .conclude = conclude,
    .release = release,
};
REGISTER_COMMAND(crop_command);
