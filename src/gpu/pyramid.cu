#include "gpu/pyramid_mipmap.cuh"
#include "gpu/pyramid_tiles.cuh"

extern "C" {
#include "kernels/pyramid_blend.h"
#include "kernels/pyramid_resample.h"
}

namespace {

constexpr unsigned THREADS = 256;
// A thread resamples this many rows, and divides only to find the first.
constexpr unsigned RESAMPLED_ROWS = 16;

// The usual types of pictures get kernels of their own; the others share one that branches.
constexpr size_t ANY_TYPE = SAMPLE_TYPE_COUNT;

template <size_t TYPE>
__device__ __forceinline__ SampleType type_of(Shape shape) {
    return TYPE == ANY_TYPE ? shape.type : static_cast<SampleType>(TYPE);
}

template <size_t TYPE>
__device__ __forceinline__ void blend_pixels(unsigned block_index, const Halving &step) {
    size_t index = size_t{block_index} * THREADS + threadIdx.x;
    Shape shape = step.target.shape;
    if (index < shape.width * shape.height)
        blend_pixel(type_of<TYPE>(shape), &step, index % shape.width, index / shape.width);
}

void blend(Executor *exec, const Halving &step) {
    if (suits_byte_blending(step.source.shape))
        return blend_bytes(exec, step);
    Shape shape = step.target.shape;
    Grid grid = {divide_up(shape.width * shape.height, THREADS), THREADS};
    auto kernel = shape.type == SAMPLE_U16   ? kernel_of<blend_pixels<SAMPLE_U16>>
                  : shape.type == SAMPLE_F32 ? kernel_of<blend_pixels<SAMPLE_F32>>
                                             : kernel_of<blend_pixels<ANY_TYPE>>;
    launch(exec, kernel, grid, step);
}

template <size_t TYPE>
__device__ __forceinline__ void resample_columns(unsigned block_index, const Resampling &job,
                                                 const LevelPoints &stride) {
    size_t index = size_t{block_index} * THREADS + threadIdx.x;
    Shape shape = job.target.shape;
    size_t x = index % shape.width, top = index / shape.width * RESAMPLED_ROWS;
    LevelPoints at = points_at(&job, x, top);
    for (size_t y = top; y < min_size(top + RESAMPLED_ROWS, shape.height); y++) {
        resample_pixel(type_of<TYPE>(shape), &job, at,
                       image_row(&job.target, y) + x * pixel_bytes(shape));
        advance_position(&at.upper.y, stride.upper.y);
        advance_position(&at.lower.y, stride.lower.y);
    }
}

__device__ __forceinline__ void resample_with_care(unsigned block_index, const Resampling &job) {
    size_t index = size_t{block_index} * THREADS + threadIdx.x;
    Shape shape = job.target.shape;
    size_t x = index % shape.width, y = index / shape.width;
    if (y < shape.height)
        resample_pixel_with_care(&job, points_at(&job, x, y),
                                 image_row(&job.target, y) + x * pixel_bytes(shape));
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
        else
            blend(exec, next);
        done += max_size(fused, 1);
    }
    exec_release(exec, mark);
}

void resample(Executor *exec, const Resampling *job) {
    Shape shape = job->target.shape;
    if (!is_plain_resampling(job)) {
        size_t mark = exec_mark(exec);
        Resampling own = *job;
        if (own.curve)
            own.curve = static_cast<Curve>(exec_upload(exec, own.curve, curve_bytes(shape.type)));
        launch(exec, kernel_of<resample_with_care>,
               {divide_up(shape.width * shape.height, THREADS), THREADS}, own);
        return exec_release(exec, mark);
    }
    Grid grid = {divide_up(shape.width * divide_up(shape.height, RESAMPLED_ROWS), THREADS),
                 THREADS};
    auto kernel = shape.type == SAMPLE_U8 ? kernel_of<resample_columns<SAMPLE_U8>>
                                          : kernel_of<resample_columns<ANY_TYPE>>;
    launch(exec, kernel, grid, *job, points_at(job, 1, 1));
}

} // namespace

const PyramidKernels pyramid_gpu = {reduce, resample};
