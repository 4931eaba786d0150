#include "gpu/columns.cuh"

extern "C" {
#include "kernels/bands.h"
}

namespace {

__device__ __forceinline__ void copy_pixel(const BandCopy *job, size_t x, size_t y) {
    copy_bands_of_pixel(job, sample_bytes(job->source.shape.type), x, y);
}

template <typename Job, void (*WORK)(const Job *, size_t, size_t)>
__device__ __forceinline__ void each_pixel(unsigned block_index, const ColumnGrid<1> &columns,
                                           const Job &job) {
    Column column = columns.mine(block_index);
    if (column.rows)
        WORK(&job, column.x, column.y);
}

void copy(Executor *exec, const BandCopy *job) {
    ColumnGrid<1> columns(job->source.shape.width, job->source.shape.height);
    launch(exec, kernel_of<each_pixel<BandCopy, copy_pixel>>, columns.grid(), columns, *job);
}

void mark_validity(Executor *exec, const ValidityMarking *job) {
    ColumnGrid<1> columns(job->source.shape.width, job->source.shape.height);
    launch(exec, kernel_of<each_pixel<ValidityMarking, mark_validity_of_pixel>>, columns.grid(),
           columns, *job);
}

void restore_nodata(Executor *exec, const NoDataRestoring *job) {
    ColumnGrid<1> columns(job->source.shape.width, job->source.shape.height);
    launch(exec, kernel_of<each_pixel<NoDataRestoring, restore_nodata_of_pixel>>, columns.grid(),
           columns, *job);
}

} // namespace

const BandKernels bands_gpu = {copy, mark_validity, restore_nodata};
