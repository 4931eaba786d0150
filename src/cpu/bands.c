#include "kernels/bands.h"

static inline void copy_row(BandCopy job, size_t bytes, size_t y) {
    for (size_t x = 0; x < job.source.shape.width; x++)
        copy_bands_of_pixel(&job, bytes, x, y);
}

static bool is_a_run(const BandCopy *job) {
    for (size_t i = 1; i < job->count; i++)
        if (job->from[i] != job->from[0] + i || job->to[i] != job->to[0] + i)
            return false;
    return true;
}

// Copies `run` bytes from each pixel of a row.
static inline void copy_runs(const BandCopy *job, size_t run, size_t y) {
    Shape from = job->source.shape;
    size_t bytes = sample_bytes(from.type), source_step = pixel_bytes(from),
           target_step = pixel_bytes(job->target.shape);
    const uint8_t *source = image_row(&job->source, y) + job->from[0] * bytes;
    uint8_t *target = image_row(&job->target, y) + job->to[0] * bytes;
    for (size_t x = 0; x < from.width; x++)
        memcpy(target + x * target_step, source + x * source_step, run);
}

// The usual sizes are constants here, so that each gets code of its own.
static void copy_rows(void *context, size_t first_row, size_t end_row) {
    const BandCopy *job = context;
    size_t bytes = sample_bytes(job->source.shape.type),
           run = is_a_run(job) ? job->count * bytes : 0;
    for (size_t y = first_row; y < end_row; y++) {
        if (run == 4)
            copy_runs(job, 4, y);
        else if (run == 8)
            copy_runs(job, 8, y);
        else if (run == 16)
            copy_runs(job, 16, y);
        else if (bytes == 1)
            copy_row(*job, 1, y);
        else
            copy_row(*job, bytes, y);
    }
}

static void copy(Executor *exec, const BandCopy *job) {
    exec_for_bands(exec, job->source.shape.height,
                   row_bytes(job->source.shape) + row_bytes(job->target.shape), copy_rows,
                   (void *)job);
}

static void mark_rows(void *context, size_t first_row, size_t end_row) {
    ValidityMarking job = *(const ValidityMarking *)context;
    for (size_t y = first_row; y < end_row; y++)
        for (size_t x = 0; x < job.source.shape.width; x++)
            mark_validity_of_pixel(&job, x, y);
}

static void mark_validity(Executor *exec, const ValidityMarking *job) {
    exec_for_bands(exec, job->source.shape.height, 8 * row_bytes(job->source.shape), mark_rows,
                   (void *)job);
}

static void restore_rows(void *context, size_t first_row, size_t end_row) {
    NoDataRestoring job = *(const NoDataRestoring *)context;
    for (size_t y = first_row; y < end_row; y++)
        for (size_t x = 0; x < job.source.shape.width; x++)
            restore_nodata_of_pixel(&job, x, y);
}

static void restore_nodata(Executor *exec, const NoDataRestoring *job) {
    exec_for_bands(exec, job->source.shape.height, 8 * row_bytes(job->source.shape), restore_rows,
                   (void *)job);
}

const BandKernels bands_plain = {copy, mark_validity, restore_nodata},
                  bands_avx2 = {copy, mark_validity, restore_nodata};
