#include "kernels/flatten.h"

static void flatten_rows(void *context, size_t first_row, size_t end_row) {
    const Flattening *job = context;
    for (size_t y = first_row; y < end_row; y++)
        for (size_t x = 0; x < job->source.shape.width; x++)
            flatten_pixel(job, x, y);
}

static void flatten(Executor *exec, const Flattening *job) {
    exec_for_bands(exec, job->source.shape.height, 8 * row_bytes(job->source.shape), flatten_rows,
                   (void *)job);
}

const FlattenKernels flatten_plain = {flatten}, flatten_avx2 = {flatten};
