#include "ops/halving.h"

#include "ops/channel_roles.h"

static void reduce(Executor *exec, const Image *levels, size_t count, const HalvingRule *rule) {
    ChannelRoles roles = channel_roles(rule->nodata, rule->roles, levels->shape);
    KERNELS(exec, pyramid)->reduce(exec, levels, count, rule->reduction, &roles);
}

static void halve_rounding_down(Executor *exec, Image source, Image target,
                                const HalvingRule *rule) {
    if (target.shape.width && target.shape.height)
        reduce(exec, (Image[]){source, target}, 2, rule);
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
    if (!rule->rounds_up) {
        // The kernel makes several levels in one pass.
        reduce(exec, levels, count, rule);
        return;
    }
    for (size_t level = 1; level < count; level++)
        halve_rounding_up(exec, &levels[level - 1], &levels[level], rule);
}
