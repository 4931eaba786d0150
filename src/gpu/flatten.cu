#include "gpu/columns.cuh"

extern "C" {
#include "kernels/flatten.h"
}

namespace {

__device__ __forceinline__ void flatten_pixels(unsigned block_index, const ColumnGrid<1> &columns,
                                               const Flattening &job) {
    Column column = columns.mine(block_index);
    if (column.rows)
        flatten_pixel(&job, column.x, column.y);
}

void flatten(Executor *exec, const Flattening *job) {
    ColumnGrid<1> columns(job->source.shape.width, job->source.shape.height);
    launch(exec, kernel_of<flatten_pixels>, columns.grid(), columns, *job);
}

} // namespace

const FlattenKernels flatten_gpu = {flatten};
