#include <inttypes.h>

#include "commands/rect_option.h"
#include "ops/mask.h"
#include "ops/palette.h"

typedef struct {
    const char *value_text, *rect_text;
    MaskSettings mask;
    Size size;
    int type;         // -1 until given
    int64_t channels; // 0 until given

    Value value;
    Area rect;
} FillSettings;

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
    if (invocation->operand_count || invocation->has_input_list || invocation->is_later_step)
        return fail_as(report, FAILURE_USAGE,
                       "--size makes a new image and takes no input; to fill part of an input, use "
                       "--rect");
    if (saturating_product(settings->size.width, settings->size.height) >
        invocation->read.max_pixels)
        return fail_as(report, FAILURE_USAGE,
                       "--size %zux%zu is more than %" PRIu64 " pixels; raise --max-pixels",
                       settings->size.width, settings->size.height, invocation->read.max_pixels);
    invocation->makes_its_input = true;
    invocation->made_size = settings->size;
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
           (!settings->rect_text || parse_rect(settings->rect_text, &settings->rect, report)) &&
           (!settings->size.width || prepare_new_image(settings, invocation, report)) &&
           mask_prepare(&settings->mask, invocation, report);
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
    Frame frame = task->input;
    if (settings->size.width) {
        frame.pixels = new_image(exec, settings);
        frame.whole = frame.pixels.shape;
    }
    Image image = frame.pixels;
    PixelValue pixel;
    Mask mask;
    if (!value_to_pixel(&settings->value, image.shape, frame.metadata.maxval, &pixel,
                        exec->report) ||
        (settings->mask.path && !mask_upload(exec, &settings->mask, &frame, &mask)))
        return;
    Area area = area_of_image(frame.whole);
    area = settings->rect_text ? area_within(settings->rect, area) : area;
    if (area_is_empty(area))
        add_warning(exec->report, "--rect %s covers no pixel of the %zux%zu image",
                    settings->rect_text, frame.whole.width, frame.whole.height);
    area.top -= (int64_t)frame.top;
    area.bottom -= (int64_t)frame.top;
    area = area_within(area, area_of_image(image.shape));
    Image window = window_of_area(&image, area);
    if (!area_is_empty(area) && settings->mask.path) {
        mask.flags = window_of_area(&mask.flags, area);
        KERNELS(exec, fill)->fill_masked(exec, &window, &mask, &pixel);
    } else if (!area_is_empty(area)) {
        KERNELS(exec, fill)->fill(exec, &window, &pixel);
    }
    add_result(task, image, NO_LEVEL);
    task->keeps_profile = task->keeps_maxval = task->keeps_place = true;
    keep_palette_up_to(task, pixel.bytes[0]);
}

static StripUse strip_use(const void *opaque) {
    return ((const FillSettings *)opaque)->size.width ? NEEDS_WHOLE_INPUT : TAKES_EACH_STRIP;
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
    .operation = &(const Operation){.apply = apply, .strip_use = strip_use},
    .release = release,
};
REGISTER_COMMAND(fill_command);
