#include "ops/resize.h"

#include <inttypes.h>
#include <math.h>

#include "ops/canvas.h"
#include "ops/paint.h"
#include "ops/slide.h"

// Returns side * wanted / other, rounded, and at least 1.
static size_t in_proportion(const ResizeSettings *settings, size_t side, size_t wanted,
                            size_t other) {
    return max_size((2 * side * wanted + (settings->rounds_down ? 0 : other)) / (2 * other), 1);
}

// A side beyond the limit stays beyond it, but within the range of its type.
static size_t side_in_microns(size_t side, double factor) {
    return (size_t)fmin(fmax(round((double)side / factor), 1), 2.0 * MAX_SIDE);
}

static Size size_of_picture(const ResizeSettings *settings, size_t index, const Frame *input) {
    const double *sides = settings->sides[index];
    Frame due = frame_at_due_size(input);
    Shape from = due.whole;
    if (settings->mode == MODE_MPP || settings->mode == MODE_DUE) {
        double factors[2];
        pixels_in_one_of(sides[0], &due, factors);
        return (Size){side_in_microns(from.width, factors[0]),
                      side_in_microns(from.height, factors[1])};
    }
    // As a double, 0.35 is a little too small, but 10 times it has to round to 4.
    if (settings->mode == MODE_SCALE)
        return (Size){(size_t)fmax((double)from.width * sides[0] * (1 + 0x1p-50) + 0.5, 1),
                      (size_t)fmax((double)from.height * sides[1] * (1 + 0x1p-50) + 0.5, 1)};
    Size bound = {(size_t)sides[0], (size_t)sides[1]};
    if (settings->mode == MODE_SIZE)
        return bound;
    if (settings->mode == MODE_FIT && !settings->enlarge && from.width <= bound.width &&
        from.height <= bound.height)
        return (Size){from.width, from.height};
    bool is_wider = from.width * bound.height > from.height * bound.width;
    return is_wider == (settings->mode == MODE_COVER)
               ? (Size){in_proportion(settings, from.width, bound.height, from.height),
                        bound.height}
               : (Size){bound.width, in_proportion(settings, from.height, bound.width, from.width)};
}

static Canvas make_target(const ResizeSettings *settings, size_t index, Task *task) {
    Executor *exec = task->exec;
    Shape from = task->input.whole;
    Size size = size_of_picture(settings, index, &task->input), outer = size;
    if (settings->mode == MODE_MPP)
        warn_if_enlarged(settings->sides[index][0], &task->input, exec->report);
    if (settings->mode == MODE_LETTERBOX)
        outer = (Size){(size_t)settings->sides[index][0], (size_t)settings->sides[index][1]};
    if (saturating_product(outer.width, outer.height) > settings->max_pixels)
        fail(exec->report,
             "the result would be %zux%zu, more than %" PRIu64 " pixels; raise --max-pixels",
             outer.width, outer.height, settings->max_pixels);
    else if (max_size(max_size(from.width, from.height), max_size(outer.width, outer.height)) >
             MAX_SIDE)
        fail(exec->report, "resize takes and gives sides of at most %d pixels", MAX_SIDE);
    return canvas_open(task, outer, size, true, settings->background);
}

static ResizeFilter filter_for(const ResizeSettings *settings, const Metadata *input) {
    return settings->filter != FILTER_NOT_GIVEN ? (ResizeFilter)settings->filter
           : input->is_categorical              ? RESIZE_BY_NEAREST
                                                : RESIZE_BY_LANCZOS;
}

static Effect effect(const void *opaque, const Metadata *input) {
    const ResizeSettings *settings = opaque;
    if (filter_for(settings, input) != RESIZE_BY_NEAREST)
        return VALUES_BLENDED;
    return settings->mode == MODE_LETTERBOX ? effect_of_painting(settings->background, input)
                                            : VALUES_PICKED;
}

static ResizeRule rule_for(const ResizeSettings *settings, Task *task) {
    const Metadata *input = &task->input.metadata;
    return (ResizeRule){.filter = filter_for(settings, input),
                        .srgb = settings->srgb,
                        .maxval = input->maxval,
                        .cache = settings->cache,
                        .nodata = input->nodata,
                        .roles = input->roles};
}

static void add_target(Task *task, const Canvas *target, size_t index, size_t count) {
    Result *result = add_canvas(task, target);
    if (!result)
        return;
    result->part = index;
    result->frame.due_size = (Size){0};
    if (count > 1)
        number_result(&result->frame.name, index, count);
}

typedef struct {
    Gatherer gatherer;
    size_t count;
    Canvas targets[MAX_SIZES];
    Resizer resizers[MAX_SIZES];
} Resizing;

// Returns the arena's mark above the targets, since only they outlive the resizing.
static size_t begin_resizing(Resizing *resizing, const ResizeSettings *settings, Task *task,
                             size_t strip_rows) {
    ResizeRule rule = rule_for(settings, task);
    resizing->count = settings->count;
    for (size_t i = 0; i < settings->count; i++)
        resizing->targets[i] = make_target(settings, i, task);
    size_t mark = exec_mark(task->exec);
    for (size_t i = 0; i < settings->count && !failed(task->exec->report); i++)
        if (!same_shape(resizing->targets[i].picture.shape, task->input.whole))
            resizing->resizers[i] = resizer_open(task->exec, &rule, task->input.whole, strip_rows,
                                                 &resizing->targets[i].picture);
    return mark;
}

static void resize_strip(Resizing *resizing, Task *task, const Image *strip, size_t top) {
    Shape from = task->input.whole;
    for (size_t i = 0; i < resizing->count && !failed(task->exec->report); i++) {
        const Canvas *target = &resizing->targets[i];
        if (same_shape(target->picture.shape, from)) {
            Image rows = image_window(&target->picture, 0, top, from.width, strip->shape.height);
            exec_copy_image(task->exec, &rows, strip);
        } else {
            resizer_take(&resizing->resizers[i], strip);
        }
        if (top + strip->shape.height == from.height)
            add_target(task, target, i, resizing->count);
    }
}

static void apply(const void *settings, Task *task) {
    if (((const ResizeSettings *)settings)->mode == MODE_DUE && !task->input.due_size.width) {
        task->effect = VALUES_PICKED;
        add_result(task, task->input.pixels, NO_LEVEL);
        return;
    }
    Resizing resizing;
    size_t mark = begin_resizing(&resizing, settings, task, task->input.whole.height);
    resize_strip(&resizing, task, &task->input.pixels, 0);
    exec_release(task->exec, mark);
}

static void take_strip(Gatherer *gatherer, Task *task) {
    const RowWindow *input = &gatherer->input;
    Image strip = rows_in_window(input, input->top, input->filled - input->top);
    resize_strip((Resizing *)gatherer, task, &strip, input->top);
    gatherer->keep_from = input->filled;
}

static Gatherer *gather(const void *settings, Task *task, size_t strip_rows) {
    Resizing *resizing = array_of_zeros(1, sizeof *resizing, task->exec->report);
    if (!resizing)
        return NULL;
    Shape from = task->input.whole;
    begin_resizing(resizing, settings, task, strip_rows);
    resizing->gatherer = (Gatherer){
        .input.buffer = exec_alloc_image(task->exec, resized(from, from.width, strip_rows)),
        .max_results = resizing->count,
        .take = take_strip};
    return &resizing->gatherer;
}

static LevelNeed level_need(const void *opaque, const Slide *slide) {
    const ResizeSettings *settings = opaque;
    LevelNeed most = {.measures_full_size = settings->mode != MODE_MPP};
    Shape full = slide->full;
    for (size_t i = 0; i < settings->count; i++) {
        Size size = size_of_picture(
            settings, i,
            &(Frame){.whole = full, .placement = placement_of_input(full), .slide = slide});
        LevelNeed own = settings->mode == MODE_MPP
                            ? level_need_for_mpp(settings->sides[i][0], slide)
                            : (LevelNeed){.shares = {(double)size.width / (double)full.width,
                                                     (double)size.height / (double)full.height}};
        for (size_t axis = 0; axis < 2; axis++)
            most.shares[axis] = fmax(most.shares[axis], own.shares[axis]);
    }
    return most;
}

static void adapt_to_masks(void *opaque, const Value *fill) {
    ResizeSettings *settings = opaque;
    settings->filter = RESIZE_BY_NEAREST;
    settings->srgb = false;
    settings->background = fill;
}

const Operation resize_operation = {.effect = effect,
                                    .apply = apply,
                                    .moves_pixels = true,
                                    .adapt_to_masks = adapt_to_masks,
                                    .settings_size = sizeof(ResizeSettings),
                                    .leaves_input_unchanged = true,
                                    .gather = gather,
                                    .level_need = level_need};
