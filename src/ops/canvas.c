#include "ops/canvas.h"

#include "ops/paint.h"
#include "ops/validity.h"

static bool pads_with_a_class(const Frame *input) {
    const Metadata *metadata = &input->metadata;
    return (palette_size(input) || metadata->stays_categorical) && !metadata->roles.alpha &&
           !skips_any(skipped_in(metadata, input->whole));
}

static void require_class_zero(Executor *exec, const void *context) {
    const Image *picture = context;
    size_t bytes = pixel_bytes(picture->shape);
    for (size_t y = 0; y < picture->shape.height; y++)
        for (size_t i = 0, zeros = 0; i < row_bytes(picture->shape); i++) {
            zeros = image_row(picture, y)[i] ? 0 : zeros + 1;
            if (zeros >= bytes && (i + 1) % bytes == 0)
                return;
        }
    fail(exec->report, "padding would add class 0, which the picture lacks; choose the padding's "
                       "class with --background, or a value that means no data with --nodata");
}

// A slide is padded as its missing tiles are filled.
static const Value *default_background(const Frame *input) {
    static const Value white = {.option = "--background",
                                .channels = 3,
                                .is_colour = true,
                                .numbers = {UINT8_MAX, UINT8_MAX, UINT8_MAX},
                                .wide_numbers = {UINT8_MAX, UINT8_MAX, UINT8_MAX}};
    const Metadata *metadata = &input->metadata;
    return metadata->is_on_glass && input->whole.type == SAMPLE_U8 && !metadata->is_categorical &&
                   !metadata->roles.alpha && !skips_any(skipped_in(metadata, input->whole))
               ? &white
               : NULL;
}

Canvas canvas_open(Task *task, Size whole, Size picture, bool centres, const Value *background) {
    Executor *exec = task->exec;
    Canvas canvas = {
        .whole = exec_alloc_image(exec, resized(task->input.whole, whole.width, whole.height)),
        .left = centres ? (whole.width - picture.width) / 2 : 0,
        .top = centres ? (whole.height - picture.height) / 2 : 0};
    canvas.picture =
        image_window(&canvas.whole, canvas.left, canvas.top, picture.width, picture.height);
    if (same_shape(canvas.picture.shape, canvas.whole.shape))
        return canvas;
    pad(exec, &canvas.whole, &task->input.metadata,
        background ? background : default_background(&task->input), NULL);
    if (task->effect != VALUES_BLENDED && !background && pads_with_a_class(&task->input))
        canvas.on_host =
            exec->host ? exec_alloc_image(exec->host, canvas.picture.shape) : canvas.picture;
    return canvas;
}

Result *add_canvas(Task *task, const Canvas *canvas) {
    Result *result = add_result(task, canvas->whole, NO_LEVEL);
    if (!result)
        return NULL;
    if (canvas->on_host.shape.width) {
        if (task->exec->host)
            exec_copy_image(task->exec, &canvas->on_host, &canvas->picture);
        exec_finally(task->exec, require_class_zero, &canvas->on_host, sizeof(Image));
    }
    Shape from = task->input.whole, to = canvas->picture.shape;
    placement_scale(&result->frame.placement, (double)to.width / (double)from.width,
                    (double)to.height / (double)from.height);
    placement_shift(&result->frame.placement, (double)canvas->left, (double)canvas->top);
    result->frame.is_shared = false;
    return result;
}
