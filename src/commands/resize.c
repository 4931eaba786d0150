#include <inttypes.h>
#include <math.h>

#include "commands/command.h"
#include "kernels/fill.h"
#include "ops/halving.h"
#include "ops/resizer.h"

typedef enum {
    MODE_SIZE,
    MODE_FIT,
    MODE_COVER,
    MODE_LETTERBOX,
    MODE_SCALE,
    MODE_COUNT,
} Mode;

enum {
    FILTER_NOT_GIVEN = -1,
    MAX_SIZES = 16,
    MAX_SIDE = INT32_MAX,
};

typedef struct {
    const char *texts[MODE_COUNT];
    int filter;
    bool enlarge, srgb;

    Mode mode;
    double sides[MAX_SIZES][2]; // or factors
    size_t count;
    const Value *background;
    uint64_t max_pixels;
    WeightCache *cache;
} ResizeSettings;

static const char *const filter_names[] = {"lanczos", "bicubic", "bilinear",
                                           "box",     "nearest", NULL};

typedef ResizeSettings Settings;

// The first ones are in the order of Mode.
static const Option options[] = {
    OPTION("size", TEXT, texts[MODE_SIZE], .value_name = "WxH", .help = "exactly this size"),
    OPTION(
        "fit", TEXT, texts[MODE_FIT], .value_name = "WxH|N",
        .help =
            "the largest inside it with the same aspect; a list (320,640) gives several results"),
    OPTION("cover", TEXT, texts[MODE_COVER], .value_name = "WxH|N",
           .help = "the smallest that covers it with the same aspect; N is the short side"),
    OPTION("letterbox", TEXT, texts[MODE_LETTERBOX], .value_name = "WxH",
           .help = "fitted, and centred on --background"),
    OPTION("scale", TEXT, texts[MODE_SCALE], .value_name = "F", .help = "each side times F"),
    OPTION("enlarge", FLAG, enlarge, .help = "let --fit enlarge too"),
    OPTION("filter", CHOICE, filter, .help = "as in Pillow (lanczos; nearest for palette indices)",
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

static bool take_size(const char **text, Mode mode, double sides[2]) {
    if (!take_side(text, mode == MODE_SCALE, &sides[0]))
        return false;
    sides[1] = sides[0];
    if (mode == MODE_SCALE || (**text != 'x' && **text != 'X'))
        return mode != MODE_SIZE;
    ++*text;
    return take_side(text, false, &sides[1]);
}

static bool parse_sizes(ResizeSettings *settings, Report *report) {
    Mode mode = settings->mode;
    const char *name = options[mode].name, *next = settings->texts[mode];
    do {
        if (settings->count == MAX_SIZES)
            return fail_as(report, FAILURE_USAGE, "--%s takes at most %d sizes", name, MAX_SIZES);
        if (!take_size(&next, mode, settings->sides[settings->count++]) || (*next && *next != ','))
            return fail_as(report, FAILURE_USAGE, "--%s takes %s, or a list of them, not '%s'",
                           name,
                           mode == MODE_SCALE  ? "a factor above 0, such as 0.5"
                           : mode == MODE_SIZE ? "a width and a height from 1 up, such as 640x480"
                                               : "a size from 1 up, such as 640 or 640x480",
                           settings->texts[mode]);
    } while (*next++);
    return true;
}

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    ResizeSettings *settings = opaque;
    size_t given = 0;
    for (Mode mode = 0; mode < MODE_COUNT; mode++)
        if (settings->texts[mode] && !given++)
            settings->mode = mode;
    if (given != 1)
        return fail_as(report, FAILURE_USAGE,
                       "resize takes %s of --size, --fit, --cover, --letterbox and --scale",
                       given ? "only one" : "one");
    if (settings->enlarge && settings->mode != MODE_FIT)
        return fail_as(report, FAILURE_USAGE, "--enlarge is for --fit; --%s enlarges without it",
                       options[settings->mode].name);
    if (!parse_sizes(settings, report))
        return false;
    for (size_t i = 0;
         i < settings->count && (settings->mode == MODE_SIZE || settings->mode == MODE_LETTERBOX);
         i++)
        if (settings->sides[i][0] * settings->sides[i][1] > (double)invocation->read.max_pixels)
            return fail_as(report, FAILURE_USAGE,
                           "--%s %.0fx%.0f is more than %" PRIu64 " pixels; raise --max-pixels",
                           options[settings->mode].name, settings->sides[i][0],
                           settings->sides[i][1], invocation->read.max_pixels);
    settings->background = invocation->background;
    settings->max_pixels = invocation->read.max_pixels;
    invocation->keeps_format = true;
    invocation->sizes_differ = invocation->numbers_results = settings->count > 1;
    settings->cache = weight_cache_create(report);
    return settings->cache != NULL;
}

// side * wanted / other, rounded half up.
static size_t in_proportion(size_t side, size_t wanted, size_t other) {
    return max_size((2 * side * wanted + other) / (2 * other), 1);
}

static Size size_of_picture(const ResizeSettings *settings, size_t index, Shape from) {
    const double *sides = settings->sides[index];
    if (settings->mode ==
        MODE_SCALE) // 0.35 is a little less as a double, and 10 times it is to give 4
        return (Size){(size_t)fmax((double)from.width * sides[0] * (1 + 0x1p-50) + 0.5, 1),
                      (size_t)fmax((double)from.height * sides[1] * (1 + 0x1p-50) + 0.5, 1)};
    Size bound = {(size_t)sides[0], (size_t)sides[1]};
    if (settings->mode == MODE_SIZE)
        return bound;
    if (settings->mode == MODE_FIT && !settings->enlarge && from.width <= bound.width &&
        from.height <= bound.height)
        return (Size){from.width, from.height};
    bool is_wider = from.width * bound.height > from.height * bound.width;
    return is_wider == (settings->mode == MODE_COVER)
               ? (Size){in_proportion(from.width, bound.height, from.height), bound.height}
               : (Size){bound.width, in_proportion(from.height, bound.width, from.width)};
}

// A result, and where the picture lies in it.
typedef struct {
    Image whole, picture;
    size_t left, top;
} Target;

static Target make_target(const ResizeSettings *settings, size_t index, Task *task) {
    Executor *exec = task->exec;
    Shape from = task->input.whole;
    Size size = size_of_picture(settings, index, from), outer = size;
    if (settings->mode == MODE_LETTERBOX)
        outer = (Size){(size_t)settings->sides[index][0], (size_t)settings->sides[index][1]};
    if (saturating_product(outer.width, outer.height) > settings->max_pixels)
        fail(exec->report,
             "the result would be %zux%zu, more than %" PRIu64 " pixels; raise --max-pixels",
             outer.width, outer.height, settings->max_pixels);
    else if (max_size(max_size(from.width, from.height), max_size(outer.width, outer.height)) >
             MAX_SIDE)
        fail(exec->report, "resize takes and gives sides of at most %d pixels", MAX_SIDE);
    Target target = {.whole = exec_alloc_image(exec, resized(from, outer.width, outer.height)),
                     .left = (outer.width - size.width) / 2,
                     .top = (outer.height - size.height) / 2};
    target.picture = image_window(&target.whole, target.left, target.top, size.width, size.height);
    PixelValue padding = {0};
    if (settings->mode == MODE_LETTERBOX && settings->background)
        value_to_pixel(settings->background, from, task->input.metadata.maxval, &padding,
                       exec->report);
    if (!same_shape(target.picture.shape, target.whole.shape))
        KERNELS(exec, fill)->fill(exec, &target.whole, &padding);
    return target;
}

static ResizeRule rule_for(const ResizeSettings *settings, Task *task) {
    const Frame *input = &task->input;
    ResizeFilter usual = palette_size(input) ? RESIZE_BY_NEAREST : RESIZE_BY_LANCZOS;
    ResizeFilter filter =
        settings->filter == FILTER_NOT_GIVEN ? usual : (ResizeFilter)settings->filter;
    task->keeps_profile = task->keeps_maxval = true;
    task->keeps_palette = filter == RESIZE_BY_NEAREST;
    if (palette_size(input) && !task->keeps_palette)
        add_warning(task->exec->report,
                    "blending palette indices gives other labels; use --filter nearest");
    if (!task->keeps_palette &&
        sample_to_skip(input->metadata.nodata, input->whole.type, &(SkippedSample){0}))
        add_warning(
            task->exec->report,
            "resize blends the no-data value with its neighbours; use --filter nearest, or pyramid");
    return (ResizeRule){.filter = filter,
                        .srgb = settings->srgb,
                        .maxval = input->metadata.maxval,
                        .cache = settings->cache,
                        .has_extra_band = input->metadata.has_extra_band};
}

static void add_target(Task *task, const Target *target, size_t index, size_t count) {
    Result *result = add_result(task, target->whole, NO_LEVEL);
    if (!result)
        return;
    Shape from = task->input.whole, to = target->picture.shape;
    placement_scale(&result->frame.placement, (double)to.width / (double)from.width,
                    (double)to.height / (double)from.height);
    placement_shift(&result->frame.placement, (double)target->left, (double)target->top);
    result->part = index;
    result->frame.is_shared = false;
    if (count > 1)
        number_result(&result->frame.name, index, count);
}

static void apply(const void *opaque, Task *task) {
    const ResizeSettings *settings = opaque;
    Executor *exec = task->exec;
    Shape from = task->input.whole;
    ResizeRule rule = rule_for(settings, task);
    Target targets[MAX_SIZES];
    Resizer resizers[MAX_SIZES];
    for (size_t i = 0; i < settings->count; i++)
        targets[i] = make_target(settings, i, task);
    if (failed(exec->report))
        return;
    size_t mark = exec_mark(exec);
    for (size_t i = 0; i < settings->count; i++)
        if (!same_shape(targets[i].picture.shape, from))
            resizers[i] =
                resizer_open(exec, &rule, from, task->feed ? task->feed->rows : from.height,
                             &targets[i].picture);
    for (InputStrip strip = {0}; next_strip(task, &strip);)
        for (size_t i = 0; i < settings->count; i++)
            if (same_shape(targets[i].picture.shape, from)) {
                Image rows = image_window(&targets[i].picture, 0, strip.top, from.width,
                                          strip.pixels.shape.height);
                exec_copy_image(exec, &rows, &strip.pixels);
            } else {
                resizer_take(&resizers[i], &strip.pixels);
            }
    exec_release(exec, mark);
    for (size_t i = 0; i < settings->count; i++)
        add_target(task, &targets[i], i, settings->count);
}

static StripUse strip_use(const void *settings) {
    (void)settings;
    return GATHERS_STRIPS;
}

static void release(void *settings) {
    weight_cache_destroy(((ResizeSettings *)settings)->cache);
}

static const Command resize_command = {
    .name = "resize",
    .summary = "shrink, enlarge or letterbox, with Pillow's pixels",
    .usage = "INPUT... --size WxH | --fit N | --cover N | --letterbox WxH | --scale F",
    .examples =
        "ncvtool resize photo.png --fit 160\n"
        "ncvtool resize photo.png --fit 40,80,160 -o 'sizes/{stem}_{width}.jpg'\n"
        "ncvtool resize images/ --cover 256 --then crop --center 224x224 -o train/\n"
        "ncvtool resize images/ --fit 64 -o small/ --rects coco.json --rects-out small.json",
    .options = options,
    .defaults = &(const ResizeSettings){.filter = FILTER_NOT_GIVEN},
    .settings_size = sizeof(ResizeSettings),
    .prepare = prepare,
    .operation = &(const Operation){.apply = apply, .strip_use = strip_use, .only_reads = true},
    .release = release,
};
REGISTER_COMMAND(resize_command);
