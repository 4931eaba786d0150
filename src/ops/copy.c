#include "ops/copy.h"

#include "ops/palette.h"

static bool check_onto(const CopySettings *settings, Shape shape, Report *report) {
    Shape onto = settings->onto.shape;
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
        Image onto = exec_upload_image(exec, &settings->onto);
        KERNELS(exec, fill)->copy_masked(exec, &task->input.pixels, &rest, &onto);
    }
    add_result(task, task->input.pixels, NO_LEVEL);
    task->keeps_profile = task->keeps_maxval = task->keeps_georeference = true;
    keep_palette_up_to(task, settings->greatest_onto_index);
}

const Operation copy_operation = {.apply = apply};
