#include "gpu/pyramid_mipmap.cuh"
#include "gpu/pyramid_tiles.cuh"

extern "C" {
#include "core/pyramid_blend.h"
#include "core/pyramid_resample.h"
}

namespace {

constexpr unsigned THREADS = 256;

Grid thread_per_pixel(Shape shape) {
    return {divide_up(shape.width * shape.height, THREADS), THREADS};
}

__global__ void blend_pixels(const __grid_constant__ Halving step) {
    size_t index = size_t{blockIdx.x} * THREADS + threadIdx.x;
    Shape shape = step.target.shape;
    if (index < shape.width * shape.height)
        blend_pixel(shape.type, &step, index % shape.width, index / shape.width);
}

__global__ void resample_pixels(const __grid_constant__ Resampling job) {
    size_t index = size_t{blockIdx.x} * THREADS + threadIdx.x;
    Shape shape = job.target.shape;
    if (index < shape.width * shape.height)
        resample_pixel(shape.type, &job, index % shape.width, index / shape.width);
}

void reduce(Executor *exec, const Image *levels, size_t count, Reduction reduction) {
    size_t mark = exec_mark(exec);
    Curve curve = reduction.srgb ? srgb_curve(levels->shape.type) : nullptr;
    if (curve)
        curve = static_cast<Curve>(exec_upload(exec, curve, curve_bytes(levels->shape.type)));
    for (size_t done = 0; done + 1 < count;) {
        Halving next = halving_of(levels + done, reduction, curve);
        size_t fused = count_block_levels(&next, min_size(count - 1 - done, TILE_LEVELS));
        if (fused)
            reduce_by_tiles(exec, levels + done, fused, reduction.filter);
        else if (suits_byte_blending(next.source.shape))
            blend_bytes(exec, next);
        else
            launch(exec, blend_pixels, thread_per_pixel(next.target.shape), next);
        done += max_size(fused, 1);
    }
    exec_release(exec, mark);
}

void resample(Executor *exec, const Resampling *job) {
    launch(exec, resample_pixels, thread_per_pixel(job->target.shape), *job);
}

} // namespace

const PyramidKernels pyramid_gpu = {reduce, resample};
