#include "gpu/columns.cuh"

extern "C" {
#include "kernels/nodata.h"
}

namespace {

__device__ __forceinline__ void replace_samples(unsigned block_index, const ColumnGrid<1> &columns,
                                                const Image &image, const SkippedSample &skipped,
                                                uint64_t bits) {
    Column column = columns.mine(block_index);
    if (column.rows)
        replace_sample(image.shape.type,
                       image_window(&image, column.x / image.shape.channels, column.y, 1, 1).data,
                       column.x % image.shape.channels, skipped, bits);
}

void replace(Executor *exec, const Image *image, SkippedSample skipped, uint64_t bits) {
    ColumnGrid<1> columns(row_samples(image->shape), image->shape.height);
    launch(exec, kernel_of<replace_samples>, columns.grid(), columns, *image, skipped, bits);
}

} // namespace

const NoDataKernels nodata_gpu = {replace};
