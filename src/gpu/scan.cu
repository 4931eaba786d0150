#include "gpu/scan_bytes.cuh"
#include "gpu/scan_flat.cuh"
#include "gpu/scan_integral.cuh"

extern "C" {
#include "kernels/channel_limit.h"
}

namespace {

template <typename C>
void scan_along(Executor *exec, const ScanJob &job, ScanAxis axis) {
    if (axis == AXIS_X)
        scan_along_x<C>(exec, job);
    else if (axis == AXIS_Y)
        scan_along_y<C>(exec, job);
    else if (axis == AXIS_FLAT)
        scan_in_reading_order<C>(exec, job);
    else
        scan_along_both<C>(exec, job);
}

void scan(Executor *exec, const Image *source, const Image *target, ScanAxis axis,
          ScanOperation operation) {
    if (!has_few_channels(exec, source->shape))
        return;
    ScanJob job =
        scan_job(*source, *target, scan_coding(operation, source->shape.type, target->shape.type));
    size_t mark = exec_mark(exec);
    if (scan_byte_extremes(exec, *source, *target, axis, job.coding))
        return exec_release(exec, mark);
#define SCAN_IF_CHOSEN(id)                                                                         \
    if (job.coding.accumulator == (id))                                                            \
        scan_along<AccumulatorTraits<id>>(exec, job, axis);
    FOR_EACH_ACCUMULATOR(SCAN_IF_CHOSEN)
#undef SCAN_IF_CHOSEN
    exec_release(exec, mark);
}

} // namespace

const ScanKernels scan_gpu = {scan};
