#include "ops/resizer.h"

static ResizeArithmetic arithmetic_for(const ResizeRule *rule, SampleType type) {
    return rule->filter == RESIZE_BY_NEAREST                   ? RESIZE_NEAREST
           : type == SAMPLE_U8 && !rule->srgb && !rule->maxval ? RESIZE_FIXED
                                                               : RESIZE_FLOAT;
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
    Curve curve = rule->srgb && arithmetic == RESIZE_FLOAT ? srgb_curve(from.type) : NULL;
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
        passes[i]->stride = layouts[i].stride;
        passes[i]->curve = curve ? (Curve)(block + curve_start) : NULL;
    }
    stage->host_taps = (const Taps *)(staged + starts[1]);
}

static ResizeStage open_stage(Executor *exec, const ResizeRule *rule, Shape from, size_t strip_rows,
                              const Image *target) {
    ResizeArithmetic arithmetic = arithmetic_for(rule, from.type);
    ResizePass pass = {.target = *target,
                       .arithmetic = arithmetic,
                       .weighs_alpha = rule->roles.alpha && arithmetic != RESIZE_NEAREST,
                       .greatest = rule->maxval ? (double)rule->maxval : HUGE_VAL};
    ResizeStage stage = {.across = pass,
                         .down = pass,
                         .keeps_width =
                             from.width == target->shape.width && arithmetic != RESIZE_FLOAT};
    load_tables(exec, rule, from, target->shape, &stage);
    Shape between =
        resized(from, target->shape.width, min_size(strip_rows + stage.down.stride, from.height));
    between.type = arithmetic == RESIZE_FLOAT ? SAMPLE_F64 : from.type;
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
    if (arithmetic_for(rule, source.type) != RESIZE_FIXED ||
        !goes_down_first(source, target->shape))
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
        KERNELS(exec, resize)->across(exec, &pass);

    stage->rows_done = rows_due(exec, stage);
    pass = stage->down;
    pass.source = between->buffer;
    pass.top = between->top;
    pass.target =
        image_window(&pass.target, 0, done, pass.target.shape.width, stage->rows_done - done);
    pass.taps += done;
    pass.weights =
        (const uint8_t *)pass.weights + done * pass.stride * resize_weight_bytes(pass.arithmetic);
    if (stage->rows_done > done)
        KERNELS(exec, resize)->down(exec, &pass);
    return stage->rows_done == height;
}

void resizer_take(Resizer *resizer, const Image *strip) {
    if (advance(resizer->exec, &resizer->stages[0], strip) && resizer->stage_count == 2)
        advance(resizer->exec, &resizer->stages[1], &resizer->stages[0].down.target);
}
