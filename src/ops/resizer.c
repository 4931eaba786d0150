#include "ops/resizer.h"

#include "kernels/planes.h"
#include "ops/channel_roles.h"

enum {
    // RESIZE_VALID holds many bytes for each sample between the passes, so it takes in only about
    // this many of them at once.
    MAX_VALID_SUMS_BYTES = 16 << 20,
};

static ResizeArithmetic arithmetic_for(const ResizeRule *rule, Shape shape) {
    ChannelRoles roles = channel_roles(rule->nodata, rule->roles, shape);
    if (rule->filter == RESIZE_BY_NEAREST)
        return RESIZE_NEAREST;
    if (may_skip_samples(&roles))
        return RESIZE_VALID;
    return shape.type == SAMPLE_U8 && !rule->srgb && !rule->maxval &&
                   (!roles.alpha || has_usual_alpha(&roles, shape.channels))
               ? RESIZE_FIXED
               : RESIZE_FLOAT;
}

static bool sums_in_f64(ResizeArithmetic arithmetic) {
    return arithmetic == RESIZE_FLOAT || arithmetic == RESIZE_VALID;
}

// Both tables and the curve lie in one block, so that a GPU gets them in one copy.
static void load_tables(Executor *exec, const ResizeRule *rule, Shape from, Shape to,
                        ResizeStage *stage) {
    ResizeArithmetic arithmetic = stage->across.arithmetic;
    ResizeAxis axes[] = {{.inputs = from.width,
                          .outputs = to.width,
                          .filter = rule->filter,
                          .arithmetic = arithmetic},
                         {.inputs = from.height,
                          .outputs = to.height,
                          .filter = rule->filter,
                          .arithmetic = arithmetic}};
    WeightLayout layouts[] = {weight_layout_of(axes[0]), weight_layout_of(axes[1])};
    size_t starts[] = {0, layouts[0].bytes}, curve_start = layouts[0].bytes + layouts[1].bytes;
    Curve curve = rule->srgb && sums_in_f64(arithmetic) ? srgb_curve(from.type) : NULL;
    size_t bytes = curve_start + (curve ? curve_bytes(from.type) : 0);
    uint8_t *staged = exec_alloc(exec_host(exec), bytes);
    for (size_t i = 0; i < 2 && exec_is_live(exec); i++)
        make_weights(rule->cache, axes[i], layouts[i], staged + starts[i]);
    if (curve && exec_is_live(exec))
        memcpy(staged + curve_start, curve, curve_bytes(from.type));
    const uint8_t *block = exec_upload(exec, staged, bytes);
    ResizePass *passes[] = {&stage->across, &stage->down};
    for (size_t i = 0; i < 2; i++) {
        passes[i]->taps = (const Taps *)(block + starts[i]);
        passes[i]->weights = block + starts[i] + layouts[i].weights_offset;
        passes[i]->nearest = (const uint32_t *)(block + starts[i] + layouts[i].nearest_offset);
        passes[i]->stride = layouts[i].stride;
        passes[i]->curve = curve ? (Curve)(block + curve_start) : NULL;
    }
    stage->host_taps = (const Taps *)(staged + starts[1]);
}

static ResizeStage open_stage(Executor *exec, const ResizeRule *rule, Shape from, size_t strip_rows,
                              const Image *target) {
    ResizeArithmetic arithmetic = arithmetic_for(rule, from);
    ResizePass pass = {.target = *target,
                       .arithmetic = arithmetic,
                       .weighs_alpha = rule->roles.alpha && arithmetic != RESIZE_NEAREST,
                       .roles = channel_roles(rule->nodata, rule->roles, from),
                       .greatest = rule->maxval ? (double)rule->maxval : HUGE_VAL};
    ResizeStage stage = {.across = pass,
                         .down = pass,
                         .keeps_width =
                             from.width == target->shape.width && !sums_in_f64(arithmetic),
                         .rows_at_once = strip_rows};
    load_tables(exec, rule, from, target->shape, &stage);
    Shape between = target->shape;
    between.type = sums_in_f64(arithmetic) ? SAMPLE_F64 : from.type;
    if (arithmetic == RESIZE_VALID) {
        between.channels *= sizeof(ValidSums) / sizeof(double);
        stage.rows_at_once = min_size(
            strip_rows, max_size(MAX_VALID_SUMS_BYTES / row_bytes(between), stage.down.stride));
    }
    between.height = min_size(stage.rows_at_once + stage.down.stride, from.height);
    stage.between.buffer = exec_alloc_image(exec, between);
    return stage;
}

// Each pass rounds to bytes, so the order of the passes affects the result. This is Pillow's rule.
static bool goes_down_first(Shape from, Shape to) {
    return from.height > to.height && from.height - to.height + 2 * to.width > 2 * from.width &&
           from.width != to.width;
}

Resizer resizer_open(Executor *exec, const ResizeRule *rule, Shape source, size_t strip_rows,
                     const Image *target) {
    if (arithmetic_for(rule, source) != RESIZE_FIXED || !goes_down_first(source, target->shape))
        return (Resizer){.exec = exec,
                         .stages = {open_stage(exec, rule, source, strip_rows, target)},
                         .stage_count = 1};
    Image lower = exec_alloc_image(exec, resized(source, source.width, target->shape.height));
    Resizer resizer = {.exec = exec, .stage_count = 2};
    resizer.stages[0] = open_stage(exec, rule, source, strip_rows, &lower);
    resizer.stages[1] = open_stage(exec, rule, lower.shape, lower.shape.height, target);
    resizer.stages[0].down.weighs_alpha = resizer.stages[1].across.weighs_alpha = false;
    return resizer;
}

// Returns how many rows of the target can be made so far. Counting assumes all, the worst case.
static size_t rows_due(const Executor *exec, const ResizeStage *stage) {
    size_t end = stage->rows_done, height = stage->down.target.shape.height;
    if (!exec_is_live(exec))
        return height;
    while (end < height &&
           stage->host_taps[end].first + stage->host_taps[end].count <= stage->between.filled)
        end++;
    return end;
}

// The fast kernels for bytes take only a few channels. A wider image has no alpha here.
static void resize_across(Executor *exec, const ResizePass *pass) {
    size_t channels = pass->source.shape.channels;
    if (pass->arithmetic != RESIZE_FIXED || channels <= MAX_CHANNELS) {
        KERNELS(exec, resize)->across(exec, pass);
        return;
    }
    for (size_t first = 0; first < channels; first += MAX_CHANNELS) {
        size_t mark = exec_mark(exec), count = min_size(channels - first, MAX_CHANNELS);
        ResizePass plane = *pass;
        plane.source = take_channels(exec, &pass->source, first, count);
        plane.target = exec_alloc_image(exec, with_channels(pass->target.shape, count));
        KERNELS(exec, resize)->across(exec, &plane);
        copy_channels(exec, &plane.target, 0, &pass->target, first, count);
        exec_release(exec, mark);
    }
}

// Returns true if this strip completes the target.
static bool advance(Executor *exec, ResizeStage *stage, const Image *strip) {
    RowWindow *between = &stage->between;
    size_t height = stage->down.target.shape.height, done = stage->rows_done;
    if (done == height) // `nearest` may leave the last rows unused.
        return false;
    if (exec_is_live(exec))
        slide_window(exec, between, min_size(stage->host_taps[done].first, between->filled));
    ResizePass pass = stage->across;
    pass.source = *strip;
    pass.target = rows_in_window(between, between->filled, strip->shape.height);
    between->filled += strip->shape.height;
    if (stage->keeps_width && !pass.weighs_alpha)
        exec_copy_image(exec, &pass.target, strip);
    else
        resize_across(exec, &pass);

    stage->rows_done = rows_due(exec, stage);
    pass = stage->down;
    pass.source = between->buffer;
    pass.top = between->top;
    pass.target =
        image_window(&pass.target, 0, done, pass.target.shape.width, stage->rows_done - done);
    pass.taps += done;
    pass.nearest += done;
    pass.weights =
        (const uint8_t *)pass.weights + done * pass.stride * resize_weight_bytes(pass.arithmetic);
    if (stage->rows_done > done)
        KERNELS(exec, resize)->down(exec, &pass);
    return stage->rows_done == height;
}

void resizer_take(Resizer *resizer, const Image *strip) {
    ResizeStage *first = &resizer->stages[0];
    for (size_t top = 0; top < strip->shape.height; top += first->rows_at_once) {
        Image part = image_window(strip, 0, top, strip->shape.width,
                                  min_size(strip->shape.height - top, first->rows_at_once));
        if (advance(resizer->exec, first, &part) && resizer->stage_count == 2)
            advance(resizer->exec, &resizer->stages[1], &first->down.target);
    }
}
