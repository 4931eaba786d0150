#include "ops/halving.h"

#include <math.h>

bool sample_to_skip(NoData nodata, SampleType type, SkippedSample *skipped) {
    *skipped = samples_to_skip(nodata, (Roles){0}, (Shape){.type = type});
    return skipped->has_value;
}

static void halve_rounding_down(Executor *exec, Image source, Image target,
                                const HalvingRule *rule) {
    Image levels[] = {source, target};
    SkippedSample skipped;
    if (!target.shape.width || !target.shape.height)
        return;
    if (!sample_to_skip(rule->nodata, source.shape.type, &skipped)) {
        KERNELS(exec, pyramid)->reduce(exec, levels, 2, rule->reduction);
        return;
    }
    Halving step = halving_of(levels, rule->reduction,
                              rule->reduction.srgb ? srgb_curve(source.shape.type) : NULL);
    KERNELS(exec, nodata)->halve(exec, &step, skipped);
}

// `source` is one pixel wide or high, or both. That column or row is repeated before halving.
static void halve_edge(Executor *exec, Image source, Image target, const HalvingRule *rule) {
    Shape shape = source.shape;
    if (!shape.width || !shape.height)
        return;
    size_t mark = exec_mark(exec);
    Image doubled =
        exec_alloc_image(exec, resized(shape, 2 * target.shape.width, 2 * target.shape.height));
    for (size_t y = 0; y < doubled.shape.height; y += shape.height)
        for (size_t x = 0; x < doubled.shape.width; x += shape.width) {
            Image window = image_window(&doubled, x, y, shape.width, shape.height);
            exec_copy_image(exec, &window, &source);
        }
    halve_rounding_down(exec, doubled, target, rule);
    exec_release(exec, mark);
}

static void halve_rounding_up(Executor *exec, const Image *source, const Image *target,
                              const HalvingRule *rule) {
    size_t across = source->shape.width / 2, down = source->shape.height / 2;
    size_t odd_x = source->shape.width % 2, odd_y = source->shape.height % 2;
    halve_rounding_down(exec, image_window(source, 0, 0, 2 * across, 2 * down),
                        image_window(target, 0, 0, across, down), rule);
    halve_edge(exec, image_window(source, 2 * across, 0, odd_x, 2 * down),
               image_window(target, across, 0, odd_x, down), rule);
    halve_edge(exec, image_window(source, 0, 2 * down, 2 * across, odd_y),
               image_window(target, 0, down, across, odd_y), rule);
    halve_edge(exec, image_window(source, 2 * across, 2 * down, odd_x, odd_y),
               image_window(target, across, down, odd_x, odd_y), rule);
}

void make_levels(Executor *exec, const Image *levels, size_t count, const HalvingRule *rule) {
    if (!rule->rounds_up &&
        !sample_to_skip(rule->nodata, levels->shape.type, &(SkippedSample){0})) {
        // This kernel makes several levels in one pass.
        KERNELS(exec, pyramid)->reduce(exec, levels, count, rule->reduction);
        return;
    }
    for (size_t level = 1; level < count; level++) {
        if (rule->rounds_up)
            halve_rounding_up(exec, &levels[level - 1], &levels[level], rule);
        else
            halve_rounding_down(exec, levels[level - 1], levels[level], rule);
    }
}
