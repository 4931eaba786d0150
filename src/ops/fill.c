#include "ops/fill.h"

#include "ops/paint.h"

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
    if (settings->size.width) {
        task->input.pixels = new_image(exec, settings);
        task->input.whole = task->input.pixels.shape;
        task->input.metadata.roles = picture_roles(task->input.whole);
    }
    Frame frame = task->input;
    Image image = frame.pixels;
    Mask mask;
    if (settings->mask.path && !mask_upload(exec, &settings->mask, &frame, &mask))
        return;
    Area area = area_of_image(frame.whole);
    area = settings->rect_text ? area_within(settings->rect, area) : area;
    if (area_is_empty(area))
        add_warning(exec->report, "--rect %s covers no pixel of the %zux%zu image",
                    settings->rect_text, frame.whole.width, frame.whole.height);
    area.top -= (int64_t)frame.top;
    area.bottom -= (int64_t)frame.top;
    area = area_within(area, area_of_image(image.shape));
    area = area_is_empty(area) ? (Area){0} : area;
    Image window = window_of_area(&image, area);
    if (settings->mask.path)
        mask.flags = window_of_area(&mask.flags, area);
    paint(exec, &window, &frame.metadata, &settings->value, settings->mask.path ? &mask : NULL);
    add_result(task, image, NO_LEVEL);
}

static Effect effect(const void *settings, const Metadata *input) {
    return effect_of_painting(&((const FillSettings *)settings)->value, input);
}

const Operation fill_operation = {.effect = effect, .apply = apply, .takes_strips = true};
const Operation new_image_operation = {.effect = effect, .apply = apply};
