#include "gpu/launch.cuh"

extern "C" {
#include "core/kernels/transpose.h"
#include "core/reorientation.h"
}

namespace {

constexpr unsigned THREADS = 256;

__global__ void move_pixels(Reorientation job, size_t target_width) {
    size_t index = size_t{blockIdx.x} * THREADS + threadIdx.x;
    if (index >= job.width * job.height)
        return;
    size_t x = index % target_width, y = index / target_width;
    const uint8_t *from = source_pixel(&job, x, y);
    uint8_t *to = row_at(job.target, y) + x * job.pixel_bytes;
    for (size_t i = 0; i < job.pixel_bytes; i++)
        to[i] = from[i];
}

void orient(Executor *exec, const Image *source, const Image *target, Orientation orientation) {
    Reorientation job = reorientation_of(source, target, orientation);
    launch(exec, move_pixels, {divide_up(job.width * job.height, THREADS), THREADS}, job,
           target->shape.width);
}

} // namespace

const TransposeKernels transpose_gpu = {orient};
