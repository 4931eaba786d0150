#include <inttypes.h>

#include "commands/rect_option.h"
#include "commands/side_image.h"
#include "ops/fill.h"

typedef FillSettings Settings;

static const Option options[] = {
    OPTION("value", TEXT, value_text, .value_name = "V",
           .help =
               "numbers in sample units (7 or 255,0,0), or a colour ('#ff8000', red, transparent)"),
    OPTION("rect", TEXT, rect_text, .value_name = "X,Y,W,H",
           .help = "fill only inside this rectangle"),
    MASK_OPTIONS,
    OPTION("size", SIZE, size, .value_name = "WxH",
           .help = "make a new image instead of reading one"),
    OPTION("type", CHOICE, type, .help = "the new image's type (default: u8)",
           .choices = sample_type_names),
    OPTION("channels", INTEGER, channels, .value_name = "N",
           .help = "the new image's channels (default: as many as the value has)", .min = 1,
           .max = MAX_CHANNELS),
    {0},
};

static bool prepare_new_image(FillSettings *settings, Invocation *invocation, Report *report) {
    if (invocation->operand_count || invocation->has_other_inputs || invocation->follows_another)
        return fail_as(report, FAILURE_USAGE,
                       "--size makes a new image and takes no input; to fill part of an input, use "
                       "--rect");
    if (saturating_product(settings->size.width, settings->size.height) >
        invocation->request->read.max_pixels)
        return fail_as(report, FAILURE_USAGE,
                       "--size %zux%zu is more than %" PRIu64 " pixels; raise --max-pixels",
                       settings->size.width, settings->size.height,
                       invocation->request->read.max_pixels);
    invocation->steps[0].operation = &new_image_operation;
    invocation->declared->inputs.made_size = settings->size;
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
        return fail_as(
            report, FAILURE_USAGE,
            "%s describes a new image; to make one, give --size WxH and no input, or to change an input, use convert",
            settings->channels ? "--channels" : "--type");
    invocation->declared->results.hides_pixels = true;
    return value_parse(&settings->value, settings->value_text, "--value", report) &&
           (!settings->rect_text || parse_rect(settings->rect_text, &settings->rect, report)) &&
           (!settings->size.width || prepare_new_image(settings, invocation, report)) &&
           load_mask(&settings->mask, &settings->mask_memory, invocation, report);
}

static void release(void *opaque) {
    allocator_unwind(&((FillSettings *)opaque)->mask_memory, 0);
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
    .operation = &fill_operation,
    .release = release,
};
REGISTER_COMMAND(fill_command);
