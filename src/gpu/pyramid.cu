#include "gpu/pyramid_area.cuh"
#include "gpu/pyramid_mipmap.cuh"
#include "gpu/pyramid_resample.cuh"
#include "gpu/pyramid_tiles.cuh"

extern "C" {
#include "kernels/pyramid_blend.h"
}

namespace {

template <size_t TYPE>
__device__ __forceinline__ void blend_pixels(unsigned block_index, const Halving &step) {
    size_t index = size_t{block_index} * THREADS + threadIdx.x;
    Shape shape = step.target.shape;
    if (index < shape.width * shape.height)
        blend_pixel(type_of<TYPE>(shape), &step, index % shape.width, index / shape.width);
}

void blend(Executor *exec, const Halving &step) {
    if (average_by_area(exec, step))
        return;
    if (suits_byte_blending(step.source.shape))
        return blend_bytes(exec, step);
    Shape shape = step.target.shape;
    Grid grid = {divide_up(shape.width * shape.height, THREADS), THREADS};
    auto kernel = shape.type == SAMPLE_U16   ? kernel_of<blend_pixels<SAMPLE_U16>>
                  : shape.type == SAMPLE_F32 ? kernel_of<blend_pixels<SAMPLE_F32>>
                                             : kernel_of<blend_pixels<ANY_TYPE>>;
    launch(exec, kernel, grid, step);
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

} // namespace

const PyramidKernels pyramid_gpu = {reduce, resample};
