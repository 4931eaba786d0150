#pragma once

#include "ops/resizer.h"

static inline void resize_in_strips(Executor *exec, const ResizeRule *rule, const Image *source,
                                    size_t rows, const Image *target) {
    Shape shape = source->shape;
    size_t mark = exec_mark(exec);
    Resizer resizer = resizer_open(exec, rule, shape, rows, target);
    for (size_t top = 0; top < shape.height; top += rows) {
        Image strip = image_window(source, 0, top, shape.width, min_size(rows, shape.height - top));
        resizer_take(&resizer, &strip);
    }
    exec_wait(exec);
    exec_release(exec, mark);
}
