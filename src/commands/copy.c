#include "ops/mask.h"
#include "ops/palette.h"

typedef struct {
    MaskSettings mask;
    const char *onto_path;
    SideImage onto;
    size_t greatest_onto_index; // under --palette-index
} CopySettings;

typedef CopySettings Settings;

static const Option options[] = {
    MASK_OPTIONS,
    OPTION("onto", PATH, onto_path, .value_name = "IMAGE",
           .help = "take the pixels that are not selected from this image (default: 0)"),
    {0},
};

static size_t greatest_byte(const Image *image) {
    size_t greatest = 0;
    for (size_t y = 0; y < image->shape.height; y++)
        for (size_t x = 0; x < row_bytes(image->shape); x++)
            greatest = max_size(greatest, image_row(image, y)[x]);
    return greatest;
}

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    CopySettings *settings = opaque;
    if (!settings->mask.path)
        return fail_as(report, FAILURE_USAGE,
                       "copy needs --mask IMAGE; to copy whole images, use convert");
    if (!mask_prepare(&settings->mask, invocation, report) ||
        (settings->onto_path &&
         !side_image_load(&settings->onto, settings->onto_path, invocation, report)))
        return false;
    if (invocation->read.palette_index)
        settings->greatest_onto_index = greatest_byte(&settings->onto.image);
    return true;
}

static bool check_onto(const CopySettings *settings, Shape shape, Report *report) {
    Shape onto = settings->onto.image.shape;
    if (onto.width != shape.width || onto.height != shape.height)
        return fail(report,
                    "the image is %zux%zu but --onto %s is %zux%zu; give images of one size",
                    shape.width, shape.height, settings->onto_path, onto.width, onto.height);
    if (!same_shape(onto, shape))
        return fail(report,
                    "the image is %zu-channel %s but --onto %s is %zu-channel %s; match them with "
                    "'ncvtool convert %s --channels %zu --type %s%s'",
                    shape.channels, sample_type_names[shape.type], settings->onto_path,
                    onto.channels, sample_type_names[onto.type], settings->onto_path,
                    shape.channels, sample_type_names[shape.type],
                    onto.type == shape.type ? "" : " --rescale");
    return true;
}

// The input is changed in place, so it is the pixels not selected that are replaced.
static void apply(const void *opaque, Task *task) {
    const CopySettings *settings = opaque;
    Executor *exec = task->exec;
    Mask rest;
    if (!mask_upload(exec, &settings->mask, &task->input, &rest))
        return;
    rest.inverted = !rest.inverted;
    if (!settings->onto_path) {
        KERNELS(exec, fill)->fill_masked(exec, &task->input.pixels, &rest, &(PixelValue){0});
    } else if (check_onto(settings, task->input.pixels.shape, exec->report)) {
        Image onto = exec_upload_image(exec, &settings->onto.image);
        KERNELS(exec, fill)->copy_masked(exec, &task->input.pixels, &rest, &onto);
    }
    add_result(task, task->input.pixels, NO_LEVEL);
    task->keeps_profile = task->keeps_maxval = task->keeps_place = true;
    keep_palette_up_to(task, settings->greatest_onto_index);
}

static void release(void *opaque) {
    CopySettings *settings = opaque;
    side_image_release(&settings->onto);
    mask_release(&settings->mask);
}

static const Command copy_command = {
    .name = "copy",
    .summary = "copy the pixels that a mask selects, onto black or another image",
    .usage = "INPUT... --mask IMAGE [--onto IMAGE]",
    .examples = "ncvtool copy photo.png --mask mask.png\n"
                "ncvtool copy photo.png --mask mask.png --onto backdrop.png -o composite.png",
    .options = options,
    .defaults = &(const CopySettings){.onto_path = NULL},
    .settings_size = sizeof(CopySettings),
    .prepare = prepare,
    .operation = &(const Operation){.apply = apply},
    .release = release,
};
REGISTER_COMMAND(copy_command);
