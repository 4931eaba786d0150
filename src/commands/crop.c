#include "ops/crop.h"

#include <float.h>
#include <inttypes.h>

#include "commands/box_options.h"
#include "commands/mpp_option.h"
#include "commands/rect_option.h"

static const char *const edge_names[] = {"shift", "drop", "pad", NULL};

typedef CropSettings Settings;

static const Option options[] = {
    OPTION("rect", TEXT, rect_text, .value_name = "X,Y,W,H",
           .help = "crop this rectangle, clipped to the image"),
    OPTION("center", SIDES, center, .value_name = "WxH|N",
           .help = "crop this size from the centre; N is a square"),
    OPTION("grid", SIDES, grid, .value_name = "WxH|N",
           .help = "cut the image into tiles of this size"),
    OPTION("overlap", INTEGER, overlap, .value_name = "N",
           .help = "pixels that neighbouring tiles share (0)", .max = INT64_MAX),
    OPTION("edge", CHOICE, edge, .choices = edge_names,
           .help = "how to treat a tile or crop that does not fit into the image (shift)"),
    OPTION("random", SIDES, random, .value_name = "WxH|N",
           .help = "crop this size from a random place"),
    OPTION("random-area", TEXT, shares_text, .value_name = "LO,HI",
           .help = "crop a random part with this fraction of the area, as RandomResizedCrop "
                   "does"),
    OPTION("random-aspect", TEXT, aspects_text, .is_rare = true, .value_name = "LO,HI",
           .help = "the range of that part's aspect ratio (3/4 to 4/3)"),
    OPTION("each", PATH, each_path, .value_name = "RECTS",
           .help = "crop each box in this file or folder"),
    OPTION("margin", NUMBER, margin, .value_name = "F",
           .help = "grow each box on each side by F of its size (0)"),
    OPTION("mpp", NUMBER, mpp, .value_name = "F",
           .help = "scale a slide's crops to F microns per pixel; sizes are in pixels of the"
                   " result"),
    OPTION("tissue", NUMBER, tissue, .value_name = "F",
           .help = "keep only the tiles in which at least this fraction is tissue"),
    BOX_SOURCE_OPTIONS,
    {0},
};

static bool check_options(const CropSettings *settings, Report *report) {
    int given = !!settings->rect_text + !!settings->center.width + !!settings->grid.width +
                !!settings->random.width + !!settings->shares_text + !!settings->each_path;
    if (given != 1)
        return fail_as(
            report, FAILURE_USAGE,
            "crop takes %s of --rect, --center, --grid, --random, --random-area and --each",
            given ? "only one" : "one");
    if (settings->edge != EDGE_NOT_GIVEN && !fixed_crop_size(settings).width)
        return fail_as(report, FAILURE_USAGE,
                       "--edge is for --grid, --center and --random; leave it out");
    if (settings->aspects_text && !settings->shares_text)
        return fail_as(
            report, FAILURE_USAGE,
            "--random-aspect is for --random-area; leave it out, or crop with --random-area instead");
    if (settings->overlap >= 0 && !settings->grid.width)
        return fail_as(report, FAILURE_USAGE, "--overlap is for --grid; leave it out");
    if (settings->overlap > 0 &&
        (size_t)settings->overlap >= min_size(settings->grid.width, settings->grid.height))
        return fail_as(report, FAILURE_USAGE, "--overlap has to be less than the sides of --grid");
    if (!isnan(settings->tissue) && !settings->grid.width)
        return fail_as(report, FAILURE_USAGE, "--tissue is for --grid; leave it out");
    if (settings->tissue < 0 || settings->tissue > 1)
        return fail_as(report, FAILURE_USAGE, "--tissue takes a share from 0 to 1, not %g",
                       settings->tissue);
    if (!isnan(settings->mpp) && !check_microns("--mpp", settings->mpp, report))
        return false;
    if (!isnan(settings->margin) && !settings->each_path)
        return fail_as(report, FAILURE_USAGE, "--margin is for --each; leave it out");
    return !(settings->margin <= -0.5) ||
           fail_as(report, FAILURE_USAGE,
                   "--margin %g would leave nothing of a box; give more than -0.5",
                   settings->margin);
}

// `text` is NULL if the option was not given.
static bool parse_interval(const char *text, double highest, Interval *interval) {
    if (!text)
        return true;
    char *end;
    interval->low = strtod(text, &end);
    if (*end != ',')
        return false;
    interval->high = strtod(end + 1, &end);
    return !*end && interval->low > 0 && interval->low <= interval->high &&
           interval->high <= highest;
}

static bool parse_intervals(CropSettings *settings, Report *report) {
    if (!parse_interval(settings->shares_text, 1, &settings->shares))
        return fail_as(
            report, FAILURE_USAGE,
            "--random-area takes two shares above 0 and up to 1, the smaller first, such as 0.08,1, not '%s'",
            settings->shares_text);
    return parse_interval(settings->aspects_text, DBL_MAX, &settings->aspects) ||
           fail_as(
               report, FAILURE_USAGE,
               "--random-aspect takes two ratios above 0, the smaller first, such as 0.5,2, not '%s'",
               settings->aspects_text);
}

// torchvision's CenterCrop pads an image that is too small.
static bool choose_edge(CropSettings *settings, Invocation *invocation, Report *report) {
    const Request *request = invocation->request;
    settings->rounds_as_torchvision = request->rounding == ROUNDING_TORCHVISION;
    if (settings->edge == EDGE_NOT_GIVEN)
        settings->edge =
            settings->center.width && settings->rounds_as_torchvision ? EDGE_PAD : EDGE_SHIFT;
    if (settings->edge != EDGE_PAD)
        return true;
    Size size = fixed_crop_size(settings);
    settings->extension = (ExtendSettings){
        .size = size, .centres = !settings->grid.width, .background = request->background};
    invocation->steps[2] = (Step){.operation = &extend_operation, .settings = &settings->extension};
    invocation->declared->results.may_be_padded = true;
    return saturating_product(size.width, size.height) <= request->read.max_pixels ||
           fail_as(report, FAILURE_USAGE,
                   "a result padded to %zux%zu is more than %" PRIu64 " pixels; raise --max-pixels",
                   size.width, size.height, request->read.max_pixels);
}

// Parts are cut from the level that is read, and a second step gives them their due size. A mask
// needs that step at any level but the first, since it has the full picture's size.
static bool plan_resampling(CropSettings *settings, Invocation *invocation, Report *report) {
    const Request *request = invocation->request;
    settings->mpp = isnan(settings->mpp) ? 0 : settings->mpp;
    settings->tissue = isnan(settings->tissue) ? 0 : settings->tissue;
    invocation->declared->inputs.needs_pixel_size |= settings->mpp > 0;
    invocation->declared->inputs.needs_tissue |= settings->tissue > 0;
    if (!settings->mpp && !(request->level && request->masks))
        return true;
    settings->resampling = (ResizeSettings){.filter = FILTER_NOT_GIVEN,
                                            .mode = MODE_DUE,
                                            .count = 1,
                                            .max_pixels = request->read.max_pixels,
                                            .cache = weight_cache_create(report)};
    invocation->steps[1] =
        (Step){.operation = &resize_operation, .settings = &settings->resampling};
    return settings->resampling.cache != NULL;
}

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    CropSettings *settings = opaque;
    if (!check_options(settings, report) || !parse_intervals(settings, report) ||
        !choose_edge(settings, invocation, report) ||
        !plan_resampling(settings, invocation, report) ||
        (settings->rect_text && !parse_rect(settings->rect_text, &settings->rect, report)))
        return false;
    if (settings->rect_text && area_is_empty(settings->rect))
        return fail_as(report, FAILURE_USAGE,
                       "--rect %s is empty; give a width and a height from 1 up",
                       settings->rect_text);
    settings->overlap = settings->overlap < 0 ? 0 : settings->overlap;
    settings->step = (Size){settings->grid.width - (size_t)settings->overlap,
                            settings->grid.height - (size_t)settings->overlap};
    settings->margin = isnan(settings->margin) ? 0 : settings->margin;
    settings->chance = invocation->chance;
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

static void release(void *opaque) {
    CropSettings *settings = opaque;
    box_source_close(&settings->source);
    weight_cache_destroy(settings->resampling.cache);
}

static const Command crop_command = {
    .name = "crop",
    .summary = "cut out a rectangle, a grid of tiles, a random part, or each box",
    .usage = "INPUT... --rect X,Y,W,H | --center WxH | --grid WxH | --each RECTS\n"
             "INPUT... --random WxH | --random-area LO,HI",
    .examples =
        "ncvtool crop photo.png --rect 10,20,100,50\n"
        "ncvtool crop photo.png --grid 64x64 --overlap 8 -o tiles/\n"
        "ncvtool crop slide.svs --grid 256x256 --mpp 0.5 --tissue 0.25 --edge drop -o patches.tar\n"
        "ncvtool crop images/ --each coco.json -o 'crops/{class}/{stem}_{n}.jpg'",
    .options = options,
    .defaults = &(const CropSettings){.source = {BOX_SOURCE_DEFAULTS},
                                      .overlap = -1,
                                      .margin = NAN,
                                      .mpp = NAN,
                                      .tissue = NAN,
                                      .edge = EDGE_NOT_GIVEN,
                                      .aspects = {.low = 3.0 / 4, .high = 4.0 / 3}},
    .settings_size = sizeof(CropSettings),
    .prepare = prepare,
    .operation = &crop_operation,
    .survey = survey,
    .cuts = true,
    .conclude = conclude,
    .release = release,
};
REGISTER_COMMAND(crop_command);
