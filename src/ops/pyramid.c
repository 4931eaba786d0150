#include "ops/pyramid.h"

#include <inttypes.h>
#include <math.h>

#include "ops/halving.h"
#include "ops/paint.h"
#include "ops/resizer.h"

// Level 0 is the input. The others have only their shapes until they are given memory.
typedef struct {
    Image levels[MAX_LEVELS];
    size_t count;
    HalvingRule rule;
} Levels;

static Filter filter_for(const PyramidSettings *settings, const Metadata *input) {
    if (settings->has_filter)
        return (Filter)settings->filter;
    bool picks = input->is_categorical && !settings->averages;
    if (settings->size.width)
        return picks ? FILTER_NEAREST : FILTER_AREA;
    return picks ? FILTER_MODE : FILTER_BOX;
}

static Effect effect(const void *settings, const Metadata *input) {
    return filter_averages(filter_for(settings, input)) ? VALUES_BLENDED : VALUES_PICKED;
}

static Levels all_levels(const PyramidSettings *settings, const Frame *frame) {
    const Image *input = &frame->pixels;
    Filter filter = filter_for(settings, &frame->metadata);
    // --size cuts odd edges only if the user has chosen a filter or a rounding that does.
    if (filter == FILTER_AREA && !settings->has_filter && settings->rounding == ROUND_DOWN)
        filter = FILTER_BOX;
    bool rounds_up = settings->rounding == ROUND_UP;
    Reduction reduction = {.filter = rounds_up && filter == FILTER_AREA ? FILTER_BOX : filter,
                           .srgb = settings->srgb,
                           .alpha_weighted =
                               filter_averages(filter) && frame->metadata.roles.alpha};
    Levels stack = {.levels = {*input},
                    .count = 1,
                    .rule = {.reduction = reduction,
                             .rounds_up = rounds_up,
                             .nodata = frame->metadata.nodata,
                             .roles = frame->metadata.roles}};
    for (Shape shape = input->shape; can_halve(shape, rounds_up ? FILTER_AREA : filter);)
        stack.levels[stack.count++].shape = shape = rounds_up ? halved_up(shape) : halved(shape);
    return stack;
}

static void keep_levels_asked_for(Levels *stack, const PyramidSettings *settings, Report *report) {
    Shape base = stack->levels[0].shape;
    if (settings->levels > (int64_t)stack->count)
        add_warning(report, "a %zux%zu image has %zu level%s, not %" PRId64, base.width,
                    base.height, stack->count, stack->count == 1 ? "" : "s", settings->levels);
    else if (settings->levels)
        stack->count = (size_t)settings->levels;
    if (settings->no_base && stack->count == 1)
        add_warning(report,
                    "a %zux%zu image has only level 0, so --no-base leaves nothing to write",
                    base.width, base.height);
}

static void build_levels(Executor *exec, Levels *stack) {
    for (size_t level = 1; level < stack->count; level++)
        if (!stack->levels[level].data)
            stack->levels[level] = exec_alloc_image(exec, stack->levels[level].shape);
    make_levels(exec, stack->levels, stack->count, &stack->rule);
}

// Level `first` lies at the left, with the rest stacked to its right. Each is made in the atlas.
static void make_atlas(Task *task, Levels *stack, size_t first) {
    Shape left = stack->levels[first].shape;
    size_t column_width = 0, column_height = 0;
    if (!ARRAY_RESERVE(task->atlas, stack->count, task->exec->report))
        return;
    task->atlas.items[task->atlas.count++] =
        (AtlasLevel){.level = first, .x = 0, .y = 0, .width = left.width, .height = left.height};
    for (size_t level = first + 1; level < stack->count; level++) {
        Shape shape = stack->levels[level].shape;
        task->atlas.items[task->atlas.count++] = (AtlasLevel){.level = level,
                                                              .x = left.width,
                                                              .y = column_height,
                                                              .width = shape.width,
                                                              .height = shape.height};
        column_width = max_size(column_width, shape.width);
        column_height += shape.height;
    }
    Image atlas = exec_alloc_image(
        task->exec, resized(left, left.width + column_width, max_size(left.height, column_height)));
    if (task->input.metadata.nodata.is_set)
        pad(task->exec, &atlas, &task->input.metadata, NULL, NULL);
    else
        exec_set_bytes(task->exec, atlas.data, 0, atlas.pitch * atlas.shape.height);
    for (size_t level = first; level < stack->count; level++) {
        AtlasLevel place = task->atlas.items[level - first];
        Image window = image_window(&atlas, place.x, place.y, place.width, place.height);
        if (level == 0)
            exec_copy_image(task->exec, &window, &task->input.pixels);
        else
            stack->levels[level] = window;
    }
    build_levels(task->exec, stack);
    Result *result = add_result(task, atlas, NO_LEVEL);
    if (!result)
        return;
    Metadata *metadata = &result->frame.metadata;
    if (metadata->refusal)
        add_warning(task->exec->report, "%s", metadata->refusal);
    else if (metadata->georeference)
        add_warning(
            task->exec->report,
            "an atlas has no single place on Earth, so it is not georeferenced; to keep the place, use --layout cog instead of --atlas");
    metadata->georeference = NULL;
    metadata->refusal = NULL;
    metadata->resolution = (Resolution){0};
    metadata->has_input_samples = false;
}

static void add_scaled_result(Task *task, Image image, int level, double across, double down) {
    Result *result = add_result(task, image, level);
    if (!result)
        return;
    placement_scale(&result->frame.placement, across, down);
    placement_crop(&result->frame.placement, area_of_image(image.shape));
}

// The image shows all of this level of the stack. That covers exactly the input only under
// FILTER_AREA.
static void add_view_of_level(Task *task, const Levels *stack, size_t index, Image image,
                              int level) {
    Shape base = task->input.whole, own = stack->levels[index].shape;
    bool is_exact = stack->rule.reduction.filter == FILTER_AREA;
    add_scaled_result(task, image, level,
                      (double)image.shape.width /
                          (is_exact ? (double)base.width : ldexp((double)own.width, (int)index)),
                      (double)image.shape.height /
                          (is_exact ? (double)base.height : ldexp((double)own.height, (int)index)));
}

static bool covers(Shape shape, Size size) {
    return shape.width >= size.width && shape.height >= size.height;
}

// Returns the weight of level `upper`, which falls from 1 at its own scale to 0 at half of that.
static double trilinear_share(Shape base, Size size, size_t upper) {
    double scale =
        ((double)size.width / (double)base.width + (double)size.height / (double)base.height) / 2;
    return fmin(fmax(ldexp(scale, (int)upper + 1) - 1, 0), 1);
}

static void make_size(Task *task, Levels *stack, const PyramidSettings *settings) {
    Executor *exec = task->exec;
    Shape base = task->input.pixels.shape;
    Size size = settings->size;
    if (!covers(base, size)) {
        fail(
            exec->report,
            "--size %zux%zu exceeds the image's %zux%zu; a pyramid only shrinks, so use resize --size to enlarge",
            size.width, size.height, base.width, base.height);
        return;
    }
    size_t upper = 0;
    bool picks_from_base = !settings->has_filter && stack->rule.reduction.filter == FILTER_NEAREST;
    while (!picks_from_base && upper + 1 < stack->count &&
           covers(stack->levels[upper + 1].shape, size))
        upper++;
    Shape wanted = resized(base, size.width, size.height);
    bool is_level = same_shape(stack->levels[upper].shape, wanted);
    bool mixes = settings->interpolation == INTERP_TRILINEAR && upper + 1 < stack->count;
    double share = mixes && !is_level ? trilinear_share(base, size, upper) : 1;
    stack->count = upper + (share < 1 ? 2 : 1);
    if (is_level) {
        build_levels(exec, stack);
        add_view_of_level(task, stack, upper, stack->levels[upper], NO_LEVEL);
        return;
    }

    Image target = exec_alloc_image(exec, wanted);
    size_t mark = exec_mark(exec);
    build_levels(exec, stack);
    Reduction reduction = stack->rule.reduction;
    const Metadata *input = &task->input.metadata;
    bool blends = filter_averages(reduction.filter);
    // The pyramid's own kernel knows neither invalid samples nor further bands.
    if (picks_from_base || skips_any(skipped_in(input, base)) || base.channels > MAX_CHANNELS ||
        (input->roles.alpha && input->roles.alpha != colour_channels(base))) {
        ResizeRule rule = {.filter = blends ? RESIZE_BY_BILINEAR : RESIZE_BY_NEAREST,
                           .srgb = reduction.srgb,
                           .maxval = input->maxval,
                           .nodata = input->nodata,
                           .roles = input->roles};
        const Image *level = &stack->levels[upper];
        Resizer resizer = resizer_open(exec, &rule, level->shape, level->shape.height, &target);
        resizer_take(&resizer, level);
    } else {
        Resampling job = {.upper = stack->levels[upper],
                          .lower = stack->levels[stack->count - 1],
                          .target = target,
                          .upper_share = share,
                          .takes_nearest = !blends,
                          .alpha_weighted = reduction.alpha_weighted,
                          .curve = reduction.srgb ? srgb_curve(base.type) : NULL};
        KERNELS(exec, pyramid)->resample(exec, &job);
    }
    exec_release(exec, mark);
    add_view_of_level(task, stack, upper, target, NO_LEVEL);
}

static void apply(const void *context, Task *task) {
    const PyramidSettings *settings = context;
    Levels stack = all_levels(settings, &task->input);
    if (settings->size.width) {
        make_size(task, &stack, settings);
        return;
    }
    keep_levels_asked_for(&stack, settings, task->exec->report);
    size_t first = settings->no_base;
    if (settings->atlas && first < stack.count) {
        make_atlas(task, &stack, first);
        return;
    }
    build_levels(task->exec, &stack);
    for (size_t level = first; level < stack.count; level++)
        add_view_of_level(task, &stack, level, stack.levels[level], (int)level);
}

// Without a filter, a categorical image gets the one that suits it.
static void adapt_to_masks(void *context, const Value *fill) {
    (void)fill;
    PyramidSettings *settings = context;
    settings->has_filter = settings->averages = settings->srgb = settings->alpha_weighted = false;
}

const Operation pyramid_operation = {.effect = effect,
                                     .apply = apply,
                                     .moves_pixels = true,
                                     .adapt_to_masks = adapt_to_masks,
                                     .settings_size = sizeof(PyramidSettings),
                                     .leaves_input_unchanged = true};
