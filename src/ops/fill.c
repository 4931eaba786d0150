#include "ops/fill.h"

#include "ops/palette.h"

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
    task->keeps_profile = task->keeps_maxval = task->keeps_georeference = true;
    keep_palette_up_to(task, pixel.bytes[0]);
}

const Operation fill_operation = {.apply = apply, .takes_strips = true};
const Operation new_image_operation = {.apply = apply};
