#include "ops/background.h"

#include "kernels/flatten.h"

bool needs_flattening(const Value *background, const Codec *format, Shape shape) {
    return background && format && has_extra_channel(shape) &&
           (format->drops_alpha || !(format->capacity.channels & (ONLY(2) | ONLY(4))));
}

Image flatten_image(Executor *exec, const Image *image, const Value *background) {
    Shape shape = image->shape;
    shape.channels--;
    Flattening job = {.source = *image, .target = exec_alloc_image(exec, shape)};
    if (value_to_pixel(background, shape, 0, &job.background, exec->report))
        KERNELS(exec, flatten)->flatten(exec, &job);
    return job.target;
}
