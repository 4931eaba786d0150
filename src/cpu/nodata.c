#include "kernels/nodata.h"

typedef struct {
    Halving step;
    SkippedSample skipped;
    uint64_t replacement;
} NoDataJob;

// The sample types that are usual in maps get specialised code.
static void halve_rows(void *context, size_t first_row, size_t end_row) {
    const NoDataJob *job = context;
    Shape shape = job->step.target.shape;
    for (size_t y = first_row; y < end_row; y++)
        for (size_t x = 0; x < shape.width; x++) {
            if (shape.type == SAMPLE_U8)
                halve_pixel_skipping(SAMPLE_U8, &job->step, job->skipped, x, y);
            else if (shape.type == SAMPLE_F32)
                halve_pixel_skipping(SAMPLE_F32, &job->step, job->skipped, x, y);
            else
                halve_pixel_skipping(shape.type, &job->step, job->skipped, x, y);
        }
}

static void halve(Executor *exec, const Halving *step, SkippedSample skipped) {
    exec_for_bands(exec, step->target.shape.height, 16 * row_bytes(step->source.shape), halve_rows,
                   &(NoDataJob){.step = *step, .skipped = skipped, .replacement = 0});
}

static void replace_rows(void *context, size_t first_row, size_t end_row) {
    const NoDataJob *job = context;
    for (size_t y = first_row; y < end_row; y++)
        for (size_t i = 0; i < row_samples(job->step.target.shape); i++)
            replace_sample(&job->step.target, job->skipped, job->replacement, i, y);
}

static void replace(Executor *exec, const Image *image, SkippedSample skipped, uint64_t bits) {
    exec_for_bands(
        exec, image->shape.height, 4 * row_bytes(image->shape), replace_rows,
        &(NoDataJob){.step = {.target = *image}, .skipped = skipped, .replacement = bits});
}

const NoDataKernels nodata_plain = {halve, replace}, nodata_avx2 = {halve, replace};
