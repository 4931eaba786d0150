#include "gpu/columns.cuh"

extern "C" {
#include "kernels/nodata.h"
}

namespace {

__device__ __forceinline__ void halve_pixels(unsigned block_index, const ColumnGrid<1> &columns,
                                             const Halving &step, const SkippedSample &skipped) {
    Column column = columns.mine(block_index);
    if (column.rows)
        halve_pixel_skipping(step.target.shape.type, &step, skipped, column.x, column.y);
}

void halve(Executor *exec, const Halving *step, SkippedSample skipped) {
    size_t mark = exec_mark(exec);
    Halving own = *step;
    if (own.curve)
        own.curve =
            static_cast<Curve>(exec_upload(exec, own.curve, curve_bytes(own.target.shape.type)));
    ColumnGrid<1> columns(own.target.shape.width, own.target.shape.height);
    launch(exec, kernel_of<halve_pixels>, columns.grid(), columns, own, skipped);
    exec_release(exec, mark);
}

__device__ __forceinline__ void replace_samples(unsigned block_index, const ColumnGrid<1> &columns,
                                                const Image &image, const SkippedSample &skipped,
                                                uint64_t bits) {
    Column column = columns.mine(block_index);
    if (column.rows)
        replace_sample(&image, skipped, bits, column.x, column.y);
}

void replace(Executor *exec, const Image *image, SkippedSample skipped, uint64_t bits) {
    ColumnGrid<1> columns(row_samples(image->shape), image->shape.height);
    launch(exec, kernel_of<replace_samples>, columns.grid(), columns, *image, skipped, bits);
}

} // namespace

const NoDataKernels nodata_gpu = {halve, replace};
