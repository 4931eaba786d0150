#include "ops/extend.h"

#include "ops/canvas.h"
#include "ops/paint.h"

static void apply(const void *opaque, Task *task) {
    const ExtendSettings *settings = opaque;
    Shape from = task->input.whole;
    if (from.width == settings->size.width && from.height == settings->size.height) {
        add_result(task, task->input.pixels, NO_LEVEL);
        return;
    }
    Canvas canvas = canvas_open(task, settings->size, (Size){from.width, from.height},
                                settings->centres, settings->background);
    exec_copy_image(task->exec, &canvas.picture, &task->input.pixels);
    add_canvas(task, &canvas);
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
