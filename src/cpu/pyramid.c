#include "cpu/pyramid.h"

#include "kernels/pyramid_general.h"
#include "kernels/pyramid_resample.h"

enum {
    MAX_FUSED_LEVELS = 4,
    // A byte takes about this many times as long in halve_pixel as in the other kernels.
    GENERAL_COST = 16,
};

SHARED_INLINE void filter_row_as(SampleType type, const Halving *step, size_t y, size_t first,
                                 size_t end) {
    size_t channels = step->source.shape.channels, bytes = channels * sample_bytes(type);
    size_t pitch = step->source.pitch;
    Filter filter = step->filter;
    const uint8_t *from = image_row(&step->source, 2 * y);
    uint8_t *to = image_row(&step->target, y);
    for (size_t x = first; x < end; x++)
        filter_block(type, channels, filter, block_at(from + 2 * x * bytes, pitch, bytes),
                     to + x * bytes);
}

static void filter_row_plain(const Halving *step, size_t y, size_t first, size_t end) {
#define FILTER_IF_CHOSEN(id, name, T, least, greatest)                                             \
    if (step->source.shape.type == (id))                                                           \
        filter_row_as(id, step, y, first, end);
    FOR_EACH_SAMPLE_TYPE(FILTER_IF_CHOSEN)
#undef FILTER_IF_CHOSEN
}

void blend_row_plain(const Halving *step, size_t y, size_t first, size_t end) {
    SampleType type = step->source.shape.type;
    for (size_t x = first; x < end; x++) {
        // The sample types that are usual in pictures get specialised code.
        if (type == SAMPLE_U8)
            blend_pixel(SAMPLE_U8, step, x, y);
        else if (type == SAMPLE_U16)
            blend_pixel(SAMPLE_U16, step, x, y);
        else if (type == SAMPLE_F32)
            blend_pixel(SAMPLE_F32, step, x, y);
        else
            blend_pixel(type, step, x, y);
    }
}

static void general_row(const Halving *step, size_t y, size_t first, size_t end) {
    SampleType type = step->source.shape.type;
    for (size_t x = first; x < end; x++) {
        // The sample types that are usual in maps get specialised code.
        if (type == SAMPLE_U8)
            halve_pixel(SAMPLE_U8, step, x, y);
        else if (type == SAMPLE_U16)
            halve_pixel(SAMPLE_U16, step, x, y);
        else if (type == SAMPLE_F32)
            halve_pixel(SAMPLE_F32, step, x, y);
        else
            halve_pixel(type, step, x, y);
    }
}

void halve_row_plain(const Halving *step, size_t y, size_t first, size_t end) {
    if (is_plain_halving(step) && halves_by_blocks(step->source.shape, step->filter))
        filter_row_plain(step, y, first, end);
    else if (is_picture_halving(step))
        blend_row_plain(step, y, first, end);
    else
        general_row(step, y, first, end);
}

// These levels are made together, a strip at a time, so that each is read back from the cache.
typedef struct {
    Halving steps[MAX_FUSED_LEVELS];
    size_t depth;
    RowKernel make_row;
} FusedLevels;

// A strip is the rows of all these levels that lead to one row of the last level.
static void reduce_strips(void *context, size_t first_strip, size_t end_strip) {
    const FusedLevels *fusion = context;
    for (size_t strip = first_strip; strip < end_strip; strip++) {
        for (size_t level = 0; level < fusion->depth; level++) {
            const Halving *step = &fusion->steps[level];
            size_t rows = (size_t)1 << (fusion->depth - 1 - level);
            size_t end = min_size((strip + 1) * rows, step->target.shape.height);
            for (size_t y = strip * rows; y < end; y++)
                fusion->make_row(step, y, 0, step->target.shape.width);
        }
    }
}

void reduce_by_rows(Executor *exec, const Image *levels, size_t count, Reduction reduction,
                    const ChannelRoles *roles, RowKernel make_row) {
    Curve curve = reduction.srgb ? srgb_curve(levels->shape.type) : NULL;
    for (size_t done = 0; done + 1 < count;) {
        Halving next = halving_of(levels + done, reduction, curve, roles);
        size_t fused =
            next.curve ? 0
                       : count_block_levels(&next, min_size(count - 1 - done, MAX_FUSED_LEVELS));
        FusedLevels fusion = {.depth = max_size(fused, 1), .make_row = make_row};
        for (size_t level = 0; level < fusion.depth; level++)
            fusion.steps[level] = halving_of(levels + done + level, reduction, curve, roles);
        size_t strips = divide_up(next.target.shape.height, (size_t)1 << (fusion.depth - 1));
        size_t cost = is_picture_halving(&next) ? 1 : GENERAL_COST;
        exec_for_bands(exec, strips, cost * row_bytes(next.source.shape) << fusion.depth,
                       reduce_strips, &fusion);
        done += fusion.depth;
    }
}

static void reduce(Executor *exec, const Image *levels, size_t count, Reduction reduction,
                   const ChannelRoles *roles) {
    reduce_by_rows(exec, levels, count, reduction, roles, halve_row_plain);
}

void resample_row_plain(const Resampling *job, size_t y, size_t first, size_t end) {
    Shape shape = job->target.shape;
    LevelPoints at = points_at(job, first, y), stride = points_at(job, 1, 1);
    for (size_t x = first; x < end; x++) {
        uint8_t *pixel = image_row(&job->target, y) + x * pixel_bytes(shape);
        if (!is_plain_resampling(job))
            resample_pixel_general(job, at, pixel);
        else if (shape.type == SAMPLE_U8)
            resample_pixel(SAMPLE_U8, job, at, pixel);
        else
            resample_pixel(shape.type, job, at, pixel);
        advance_position(&at.upper.x, stride.upper.x);
        advance_position(&at.lower.x, stride.lower.x);
    }
}

static void resample_band(void *context, size_t first_row, size_t end_row) {
    const Resampling *job = context;
    for (size_t y = first_row; y < end_row; y++)
        resample_row_plain(job, y, 0, job->target.shape.width);
}

void resample_by_bands(Executor *exec, const Resampling *job, BandBody make_band) {
    Resampling context = *job;
    exec_for_bands(exec, job->target.shape.height, 3 * row_bytes(job->target.shape), make_band,
                   &context);
}

static void resample(Executor *exec, const Resampling *job) {
    resample_by_bands(exec, job, resample_band);
}

const PyramidKernels pyramid_plain = {reduce, resample};
