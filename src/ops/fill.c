#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "ops/mask.h"
#include "ops/palette.h"
#include "ops/value.h"

// A rectangle's extent along one axis. It may reach outside the image.
typedef struct {
    int64_t start, length;
} Extent;

typedef struct {
    const char *value_text, *rect_text;
    MaskSettings mask;
    Size size;
    int type;         // -1 until given
    int64_t channels; // 0 until given

    Value value;
    Extent across, down;
} FillSettings;

static const Option options[] = {
    {"value", OPTION_TEXT, offsetof(FillSettings, value_text), "V",
     .help = "numbers in sample units (7 or 255,0,0), or a colour ('#ff8000', red, transparent)"},
    {"rect", OPTION_TEXT, offsetof(FillSettings, rect_text), "X,Y,W,H",
     .help = "fill only inside this rectangle"},
    MASK_OPTIONS(FillSettings),
    {"size", OPTION_SIZE, offsetof(FillSettings, size), "WxH",
     .help = "make a new image instead of reading one"},
    {"type", OPTION_CHOICE, offsetof(FillSettings, type),
     .help = "the new image's type (default: u8)", .choices = sample_type_names},
    {"channels", OPTION_INTEGER, offsetof(FillSettings, channels), "N",
     "the new image's channels (default: as many as the value has)", .least = 1,
     .greatest = MAX_CHANNELS},
    {0},
};

static bool parse_rect(FillSettings *settings, Report *report) {
    int64_t *fields[] = {&settings->across.start, &settings->down.start, &settings->across.length,
                         &settings->down.length};
    const char *text = settings->rect_text;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        char *end;
        errno = 0;
        *fields[i] = strtoll(text, &end, 10);
        bool is_number = end != text && errno == 0;
        while (isspace((unsigned char)*end))
            end++;
        if (!is_number || *end != (i + 1 < COUNT_OF(fields) ? ',' : '\0'))
            return fail_as(report, FAILURE_USAGE,
                           "--rect '%s' is not a rectangle; give four whole numbers, X,Y,W,H",
                           settings->rect_text);
        text = end + 1;
    }
    if (settings->across.length < 0 || settings->down.length < 0)
        return fail_as(report, FAILURE_USAGE,
                       "--rect '%s' has a negative size; give the top left corner, then the width "
                       "and height",
                       settings->rect_text);
    return true;
}

static bool prepare_new_image(FillSettings *settings, Invocation *invocation, Report *report) {
    if (invocation->operand_count || invocation->has_input_list)
        return fail_as(report, FAILURE_USAGE,
                       "--size makes a new image and takes no input; to fill part of an input, use "
                       "--rect");
    if (saturating_product(settings->size.width, settings->size.height) >
        invocation->read.max_pixels)
        return fail_as(report, FAILURE_USAGE,
                       "--size %zux%zu is more than %" PRIu64 " pixels; raise --max-pixels",
                       settings->size.width, settings->size.height, invocation->read.max_pixels);
    invocation->makes_its_input = true;
    if (settings->type < 0)
        settings->type = SAMPLE_U8;
    if (!settings->channels)
        settings->channels = (int64_t)settings->value.channels;
    // With no input to blame, a value that does not suit the image is wrong usage.
    Report trial = {0};
    Shape shape = {.channels = (size_t)settings->channels, .type = (SampleType)settings->type};
    return value_to_pixel(&settings->value, shape, 0, &(PixelValue){0}, &trial) ||
           fail_as(report, FAILURE_USAGE, "%s", trial.cause);
}

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    FillSettings *settings = opaque;
    if (!settings->value_text)
        return fail_as(report, FAILURE_USAGE,
                       "fill needs --value; give numbers (255,0,0) or a colour (red)");
    if (!settings->size.width && (settings->type >= 0 || settings->channels))
        return fail_as(report, FAILURE_USAGE,
                       "%s describes a new image; add --size WxH, or change an input with convert",
                       settings->channels ? "--channels" : "--type");
    return value_parse(&settings->value, settings->value_text, "--value", report) &&
           (!settings->rect_text || parse_rect(settings, report)) &&
           (!settings->size.width || prepare_new_image(settings, invocation, report)) &&
           mask_prepare(&settings->mask, invocation, report);
}

static Extent clipped(Extent extent, size_t side) {
    if (extent.start < 0)
        extent = (Extent){0, extent.length + extent.start > 0 ? extent.length + extent.start : 0};
    size_t start = min_size((size_t)extent.start, side);
    return (Extent){(int64_t)start, (int64_t)min_size((size_t)extent.length, side - start)};
}

static Image inside_rect(const FillSettings *settings, const Image *image) {
    if (!settings->rect_text)
        return *image;
    Extent across = clipped(settings->across, image->shape.width);
    Extent down = clipped(settings->down, image->shape.height);
    return image_window(image, (size_t)across.start, (size_t)down.start, (size_t)across.length,
                        (size_t)down.length);
}

static Image new_image(Executor *exec, const FillSettings *settings) {
    Image image =
        exec_alloc_image(exec, (Shape){settings->size.width, settings->size.height,
                                       (size_t)settings->channels, (SampleType)settings->type});
    if (settings->rect_text || settings->mask.path)
        KERNELS(exec, fill)->fill(exec, &image, &(PixelValue){0});
    return image;
}

static void apply(const void *opaque, Task *task) {
    const FillSettings *settings = opaque;
    Executor *exec = task->exec;
    if (palette_size(&task->input) && settings->value.is_colour) {
        fail(exec->report, "--palette-index reads indices, but --value is a colour; give an index");
        return;
    }
    Image image = settings->size.width ? new_image(exec, settings) : task->input.pixels;
    PixelValue pixel;
    Mask mask;
    if (!value_to_pixel(&settings->value, image.shape, task->input.metadata.maxval, &pixel,
                        exec->report) ||
        (settings->mask.path && !mask_upload(exec, &settings->mask, image.shape, &mask)))
        return;
    Image window = inside_rect(settings, &image);
    if (!window.shape.width || !window.shape.height) {
        add_warning(exec->report, "--rect %s covers no pixel of the %zux%zu image",
                    settings->rect_text, image.shape.width, image.shape.height);
    } else if (settings->mask.path) {
        mask.flags = inside_rect(settings, &mask.flags);
        KERNELS(exec, fill)->fill_masked(exec, &window, &mask, &pixel);
    } else {
        KERNELS(exec, fill)->fill(exec, &window, &pixel);
    }
    add_result(task, image, NO_LEVEL);
    task->keeps_profile = task->keeps_maxval = task->keeps_place = true;
    keep_palette_up_to(task, pixel.bytes[0]);
}

static void release(void *opaque) {
    mask_release(&((FillSettings *)opaque)->mask);
}

static const Command fill_command = {
    .name = "fill",
    .summary = "set an image, a rectangle or a mask's pixels to one value",
    .usage = "INPUT... --value V [--mask IMAGE] [--rect X,Y,W,H]\n"
             "--size WxH [--type T] [--channels N] --value V -o OUTPUT",
    .examples = "ncvtool fill photo.png --rect 10,20,100,50 --value black\n"
                "ncvtool fill photo.png --mask mask.png --value '#ff8000'\n"
                "ncvtool fill --size 640x480 --type f32 --value 0.5 -o grey.pfm",
    .options = options,
    .defaults = &(const FillSettings){.type = -1},
    .settings_size = sizeof(FillSettings),
    .prepare = prepare,
    .operation = &(const Operation){.apply = apply},
    .release = release,
};
REGISTER_COMMAND(fill_command);
