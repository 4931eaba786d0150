#include "ops/copy.h"

#include "kernels/planes.h"
#include "ops/paint.h"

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
    const Image *pixels = &task->input.pixels;
    Roles roles = task->input.metadata.roles;
    bool lacks_mask = roles.has_mask && !settings->onto_has_mask;
    if (!settings->onto_path) {
        pad(exec, pixels, &task->input.metadata, NULL, &rest);
    } else if (check_onto(settings,
                          with_channels(pixels->shape, pixels->shape.channels - lacks_mask),
                          exec->report)) {
        Image onto = exec_upload_image(exec, &settings->onto);
        if (lacks_mask) {
            Image bands = onto;
            onto = exec_alloc_image(exec, pixels->shape);
            paint(exec, &onto, &task->input.metadata, &(Value){.option = "", .channels = 1}, NULL);
            copy_channels(exec, &bands, 0, &onto, 0, bands.shape.channels);
        }
        copy_masked(exec, pixels, &rest, &onto);
    }
    add_result(task, task->input.pixels, NO_LEVEL);
}

static Effect effect(const void *opaque, const Metadata *input) {
    const CopySettings *settings = opaque;
    size_t colours = input->palette.colours.size / 3;
    return colours && settings->greatest_onto_index >= colours ? VALUES_COLOURED : VALUES_PAINTED;
}

const Operation copy_operation = {.effect = effect, .apply = apply};
