#include "cpu/fill.h"

#include "exec/executor.h"
#include "kernels/channel_limit.h"

static void finish_whole_row(const FillJob *job, size_t y, size_t done) {
    uint8_t *row = image_row(job->image, y);
    size_t end = row_bytes(job->image->shape);
    const uint8_t *pattern = job->pattern + done % PATTERN_BYTES;
    for (; done + PATTERN_BYTES <= end; done += PATTERN_BYTES)
        memcpy(row + done, pattern, PATTERN_BYTES);
    memcpy(row + done, pattern, end - done);
}

static void finish_masked_row(const FillJob *job, size_t y, size_t done) {
    uint8_t *row = image_row(job->image, y);
    size_t end = row_bytes(job->image->shape), step = bytes_per_flag(job->image, job->mask);
    const uint8_t *flag = image_row(&job->mask->flags, y) + done / step;
    for (; done < end; done += step, flag++)
        if ((*flag != 0) != job->mask->inverted)
            memcpy(row + done,
                   job->source ? image_row(job->source, y) + done
                               : job->pattern + done % PATTERN_BYTES,
                   step);
}

static void fill_band(void *context, size_t first_row, size_t end_row) {
    const FillJob *job = context;
    for (size_t y = first_row; y < end_row; y++) {
        size_t done = job->start ? job->start(job, y) : 0;
        (job->mask ? finish_masked_row : finish_whole_row)(job, y, done);
    }
}

void fill_rows(Executor *exec, FillJob job, const PixelValue *value) {
    if (!has_few_channels(exec, job.image->shape))
        return;
    Shape shape = job.image->shape;
    if (value)
        repeat_pixel(job.pattern, sizeof job.pattern, value, shape);
    exec_for_bands(exec, shape.height, row_bytes(shape) * (job.mask ? 2 : 1), fill_band, &job);
}

static void fill(Executor *exec, const Image *image, const PixelValue *value) {
    fill_rows(exec, (FillJob){.image = image}, value);
}

static void fill_masked(Executor *exec, const Image *image, const Mask *mask,
                        const PixelValue *value) {
    fill_rows(exec, (FillJob){.image = image, .mask = mask}, value);
}

static void copy_masked(Executor *exec, const Image *image, const Mask *mask, const Image *source) {
    fill_rows(exec, (FillJob){.image = image, .mask = mask, .source = source}, NULL);
}

const FillKernels fill_plain = {
    .fill = fill, .fill_masked = fill_masked, .copy_masked = copy_masked};
