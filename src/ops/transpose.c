#include "ops/transpose.h"

#include "kernels/transpose.h"
#include "ops/conversion.h"

static const Orientation mode_orientations[] = {
    ORIENT_TRANSPOSE, ORIENT_TRANSVERSE, ORIENT_ROT90,  ORIENT_ROT180,
    ORIENT_ROT270,    ORIENT_FLIP_H,     ORIENT_FLIP_V,
};

static void apply(const void *untyped_settings, Task *task) {
    const TransposeSettings *settings = untyped_settings;
    Executor *exec = task->exec;
    SampleType input_type = task->input.pixels.shape.type;
    SampleType type = settings->type == TYPE_OF_INPUT ? input_type : (SampleType)settings->type;
    Orientation orientation = mode_orientations[settings->mode];

    // The narrower of the two types is the one that gets moved.
    bool casts_first = sample_bytes(type) < sample_bytes(input_type);
    Image source = casts_first ? cast_image(exec, &task->input.pixels, type) : task->input.pixels;
    Image target = exec_alloc_image(exec, oriented(source.shape, orientation));
    KERNELS(exec, transpose)->orient(exec, &source, &target, orientation);
    Result *result = add_result(task, cast_image(exec, &target, type), NO_LEVEL);
    if (result)
        placement_orient(&result->frame.placement, source.shape, orientation);
    task->keeps_profile = task->keeps_maxval = task->keeps_palette = type == input_type;
}

const Operation transpose_operation = {
    .apply = apply, .moves_pixels = true, .leaves_input_unchanged = true};
