#include "ops/extend.h"

#include "ops/paint.h"

static void apply(const void *opaque, Task *task) {
    const ExtendSettings *settings = opaque;
    Shape from = task->input.whole, to = resized(from, settings->size.width, settings->size.height);
    if (same_shape(from, to)) {
        add_result(task, task->input.pixels, NO_LEVEL);
        return;
    }
    size_t left = settings->centres ? (to.width - from.width) / 2 : 0,
           top = settings->centres ? (to.height - from.height) / 2 : 0;
    Image whole = exec_alloc_image(task->exec, to);
    Image picture = image_window(&whole, left, top, from.width, from.height);
    pad(task->exec, &whole, &task->input.metadata, settings->background, NULL);
    exec_copy_image(task->exec, &picture, &task->input.pixels);
    Result *result = add_result(task, whole, NO_LEVEL);
    if (!result)
        return;
    placement_shift(&result->frame.placement, (double)left, (double)top);
    result->frame.is_shared = false;
}

static Effect effect(const void *settings, const Metadata *input) {
    return effect_of_painting(((const ExtendSettings *)settings)->background, input);
}

static void adapt_to_masks(void *settings, const Value *fill) {
    ((ExtendSettings *)settings)->background = fill;
}

const Operation extend_operation = {.effect = effect,
                                    .apply = apply,
                                    .moves_pixels = true,
                                    .adapt_to_masks = adapt_to_masks,
                                    .settings_size = sizeof(ExtendSettings),
                                    .leaves_input_unchanged = true};
