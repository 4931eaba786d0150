#include "ops/resize.h"
#include <inttypes.h>

#include "commands/command.h"

static const char *const filter_names[] = {"lanczos", "bicubic", "bilinear",
                                           "box",     "nearest", NULL};

typedef ResizeSettings Settings;

// The first ones are in the order of ResizeMode.
static const Option options[] = {
    OPTION("size", TEXT, texts[MODE_SIZE], .value_name = "WxH",
           .help = "resize to exactly this size"),
    OPTION("fit", TEXT, texts[MODE_FIT], .value_name = "WxH|N",
           .help = "shrink to fit inside this size, keeping the aspect ratio; a list "
                   "(320,640) gives several results"),
    OPTION("cover", TEXT, texts[MODE_COVER], .value_name = "WxH|N",
           .help = "scale to cover this size, keeping the aspect ratio; N is the short side"),
    OPTION("letterbox", TEXT, texts[MODE_LETTERBOX], .value_name = "WxH",
           .help = "scale to fit this size, and pad with --background"),
    OPTION("scale", TEXT, texts[MODE_SCALE], .value_name = "F", .help = "multiply each side by F"),
    OPTION("mpp", TEXT, texts[MODE_MPP], .value_name = "F",
           .help = "scale a slide to F microns per pixel"),
    OPTION("enlarge", FLAG, enlarge, .help = "let --fit enlarge too"),
    OPTION("filter", CHOICE, filter,
           .help = "the resampling filter (lanczos; nearest for a palette or --categorical)",
           .choices = filter_names),
    OPTION("srgb", FLAG, srgb, .help = "filter u8 and u16 colour in linear light"),
    {0},
};

static bool take_side(const char **text, bool is_factor, double *side) {
    char *end = NULL;
    *side = is_factor ? strtod(*text, &end) : (double)strtoll(*text, &end, 10);
    *text = end;
    return *side > 0 && *side <= MAX_SIDE;
}

static bool take_size(const char **text, ResizeMode mode, double sides[2]) {
    bool is_one_number = mode == MODE_SCALE || mode == MODE_MPP;
    if (!take_side(text, is_one_number, &sides[0]))
        return false;
    sides[1] = sides[0];
    if (is_one_number || (**text != 'x' && **text != 'X'))
        return mode != MODE_SIZE;
    ++*text;
    return take_side(text, false, &sides[1]);
}

static bool parse_sizes(ResizeSettings *settings, Report *report) {
    ResizeMode mode = settings->mode;
    const char *name = options[mode].name, *next = settings->texts[mode];
    do {
        if (settings->count == MAX_SIZES)
            return fail_as(report, FAILURE_USAGE, "--%s takes at most %d sizes", name, MAX_SIZES);
        if (!take_size(&next, mode, settings->sides[settings->count++]) || (*next && *next != ','))
            return fail_as(report, FAILURE_USAGE, "--%s takes %s, or a list of them, not '%s'",
                           name,
                           mode == MODE_SCALE  ? "a factor above 0, such as 0.5"
                           : mode == MODE_MPP  ? "a number of microns above 0, such as 0.5"
                           : mode == MODE_SIZE ? "a width and a height from 1 up, such as 640x480"
                                               : "a size from 1 up, such as 640 or 640x480",
                           settings->texts[mode]);
    } while (*next++);
    return true;
}

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    ResizeSettings *settings = opaque;
    size_t given = 0;
    for (ResizeMode mode = 0; mode < MODE_COUNT; mode++)
        if (settings->texts[mode] && !given++)
            settings->mode = mode;
    if (given != 1)
        return fail_as(report, FAILURE_USAGE,
                       "resize takes %s of --size, --fit, --cover, --letterbox, --scale and --mpp",
                       given ? "only one" : "one");
    if (settings->enlarge && settings->mode != MODE_FIT)
        return fail_as(report, FAILURE_USAGE, "--enlarge is for --fit; --%s enlarges without it",
                       options[settings->mode].name);
    if (!parse_sizes(settings, report))
        return false;
    for (size_t i = 0;
         i < settings->count && (settings->mode == MODE_SIZE || settings->mode == MODE_LETTERBOX);
         i++)
        if (settings->sides[i][0] * settings->sides[i][1] >
            (double)invocation->request->read.max_pixels)
            return fail_as(report, FAILURE_USAGE,
                           "--%s %.0fx%.0f is more than %" PRIu64 " pixels; raise --max-pixels",
                           options[settings->mode].name, settings->sides[i][0],
                           settings->sides[i][1], invocation->request->read.max_pixels);
    settings->rounds_down =
        settings->mode == MODE_COVER && invocation->request->rounding == ROUNDING_TORCHVISION;
    invocation->declared->results.may_be_padded |= settings->mode == MODE_LETTERBOX;
    invocation->declared->inputs.needs_pixel_size |= settings->mode == MODE_MPP;
    settings->background = invocation->request->background;
    settings->max_pixels = invocation->request->read.max_pixels;
    invocation->declared->results.keeps_format = true;
    invocation->declared->names.sizes_differ = invocation->declared->names.by_number =
        settings->count > 1;
    settings->cache = weight_cache_create(report);
    return settings->cache != NULL;
}

static void release(void *settings) {
    weight_cache_destroy(((ResizeSettings *)settings)->cache);
}

static const Command resize_command = {
    .name = "resize",
    .summary = "shrink, enlarge or letterbox, exactly as Pillow 13 does",
    .usage = "INPUT... --size WxH | --fit N | --cover N | --letterbox WxH | --scale F | --mpp F",
    .examples =
        "ncvtool resize photo.png --fit 160\n"
        "ncvtool resize photo.png --fit 40,80,160 -o 'sizes/{stem}_{width}.jpg'\n"
        "ncvtool resize images/ --cover 256 --then crop --center 224x224 -o train/\n"
        "ncvtool resize images/ --fit 64 -o small/ --rects coco.json --rects-out small.json",
    .options = options,
    .defaults = &(const ResizeSettings){.filter = FILTER_NOT_GIVEN},
    .settings_size = sizeof(ResizeSettings),
    .prepare = prepare,
    .operation = &resize_operation,
    .release = release,
};
REGISTER_COMMAND(resize_command);
