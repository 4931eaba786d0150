#include "ops/transpose.h"

#include "kernels/planes.h"
#include "ops/sample_map.h"

static const Orientation mode_orientations[] = {
    ORIENT_TRANSPOSE, ORIENT_TRANSVERSE, ORIENT_ROT90,  ORIENT_ROT180,
    ORIENT_ROT270,    ORIENT_FLIP_H,     ORIENT_FLIP_V,
};

static void orient_frame(Executor *exec, Frame *frame, Orientation orientation) {
    Image target = exec_alloc_image(exec, oriented(frame->whole, orientation));
    orient_image(exec, &frame->pixels, &target, orientation);
    placement_orient(&frame->placement, frame->whole, orientation);
    frame->pixels = target;
    frame->whole = target.shape;
    frame->is_shared = false;
}

static void apply(const void *untyped_settings, Task *task) {
    const TransposeSettings *settings = untyped_settings;
    Executor *exec = task->exec;
    Frame frame = task->input;
    SampleType type =
        settings->type == TYPE_OF_INPUT ? frame.whole.type : (SampleType)settings->type;
    // The narrower of the two types is the one that gets moved.
    if (sample_bytes(type) < sample_bytes(frame.whole.type))
        map_frame(exec, &frame, &(SampleMap){.type = type});
    Chance chance = chance_for(settings->chance, frame.chance_key);
    if (draw_between(&chance, 0, 1) < settings->probability)
        orient_frame(exec, &frame, mode_orientations[settings->mode]);
    map_frame(exec, &frame, &(SampleMap){.type = type});
    Result *result = add_result(task, frame.pixels, NO_LEVEL);
    if (result)
        result->frame = frame;
}

static Effect effect(const void *settings, const Metadata *input) {
    (void)input;
    return ((const TransposeSettings *)settings)->type == TYPE_OF_INPUT ? VALUES_PICKED
                                                                        : VALUES_MAPPED;
}

static void adapt_to_masks(void *settings, const Value *fill) {
    (void)fill;
    ((TransposeSettings *)settings)->type = TYPE_OF_INPUT;
}

const Operation transpose_operation = {.effect = effect,
                                       .apply = apply,
                                       .moves_pixels = true,
                                       .adapt_to_masks = adapt_to_masks,
                                       .settings_size = sizeof(TransposeSettings),
                                       .leaves_input_unchanged = true};
