#include "gpu/pyramid_area.cuh"
#include "gpu/pyramid_mipmap.cuh"
#include "gpu/pyramid_resample.cuh"
#include "gpu/pyramid_tiles.cuh"

extern "C" {
#include "kernels/pyramid_general.h"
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

constexpr unsigned SAMPLE_ROWS = 4;

// A thread takes one sample in a few rows, so pixels may have any number of channels. `Mean` is a
// ValidMean, or void for a plain filter other than FILTER_MODE.
template <size_t TYPE, typename Mean>
__device__ __forceinline__ void
halve_samples(unsigned block_index, const ColumnGrid<SAMPLE_ROWS> &columns, const Image &source,
              const Image &target, Filter filter, const NarrowNoData &nodata) {
    Column column = columns.mine(block_index);
    if (!column.rows)
        return;
    SampleType type = type_of<TYPE>(source.shape);
    size_t bytes = sample_bytes(type), channels = source.shape.channels;
    const uint8_t *first =
        image_row(&source, 2 * column.y) + (2 * column.x - column.x % channels) * bytes;
    uint64_t made[SAMPLE_ROWS] = {};
#pragma unroll
    for (unsigned row = 0; row < SAMPLE_ROWS; row++) {
        PixelBlock block = block_at(first + 2 * min(row, column.rows - 1) * source.pitch,
                                    source.pitch, channels * bytes);
        auto bits = [&](const uint8_t *sample) { return load_bits(sample, 0, bytes); };
        if constexpr (!std::is_void_v<Mean>) {
            made[row] = Mean::of(nodata, {uint32_t(bits(block.a)), uint32_t(bits(block.b)),
                                          uint32_t(bits(block.c)), uint32_t(bits(block.d))});
        } else {
            alignas(uint64_t) uint8_t sample[sizeof(uint64_t)];
            filter_block(type, 1, TYPE == ANY_TYPE ? filter : FILTER_BOX, block, sample);
            made[row] = bits(sample);
        }
    }
#pragma unroll
    for (unsigned row = 0; row < SAMPLE_ROWS; row++)
        if (row < column.rows)
            store_bits(image_row(&target, column.y + row), column.x, bytes, made[row]);
}

// Returns false if the samples of a pixel depend on each other, or on more than a block.
bool halve_by_samples(Executor *exec, const Halving &step) {
    Shape shape = step.target.shape;
    bool averages = filter_averages(step.filter), skips = averages && skips_narrow_nodata(&step);
    if (!halves_by_blocks(step.source.shape, step.filter) || step.filter == FILTER_MODE ||
        !(skips || is_plain_halving(&step)))
        return false;
    auto kernel = kernel_of<halve_samples<ANY_TYPE, void>>;
    if (skips)
        kernel = sample_bytes(shape.type) == 1
                     ? kernel_of<halve_samples<SAMPLE_U8, ValidMean<uint8_t>>>
                 : sample_bytes(shape.type) == 2
                     ? kernel_of<halve_samples<SAMPLE_U16, ValidMean<uint16_t>>>
                     : kernel_of<halve_samples<SAMPLE_F32, ValidMean<float>>>;
    else if (averages && shape.type == SAMPLE_U8)
        kernel = kernel_of<halve_samples<SAMPLE_U8, void>>;
    else if (averages && shape.type == SAMPLE_U16)
        kernel = kernel_of<halve_samples<SAMPLE_U16, void>>;
    else if (averages && shape.type == SAMPLE_F32)
        kernel = kernel_of<halve_samples<SAMPLE_F32, void>>;
    ColumnGrid<SAMPLE_ROWS> columns(row_samples(shape), shape.height);
    launch(exec, kernel, columns.grid(), columns, step.source, step.target, step.filter,
           skips ? narrow_nodata(step.roles.skipped, shape.type) : NarrowNoData{});
    return true;
}

__device__ __forceinline__ void halve_any_pixels(unsigned block_index, const ColumnGrid<1> &columns,
                                                 const Halving &step) {
    Column column = columns.mine(block_index);
    if (column.rows)
        halve_pixel(step.target.shape.type, &step, column.x, column.y);
}

void halve(Executor *exec, const Halving &step) {
    if (halve_by_samples(exec, step))
        return;
    if (is_picture_halving(&step))
        return blend(exec, step);
    ColumnGrid<1> columns(step.target.shape.width, step.target.shape.height);
    launch(exec, kernel_of<halve_any_pixels>, columns.grid(), columns, step);
}

void reduce(Executor *exec, const Image *levels, size_t count, Reduction reduction,
            const ChannelRoles *roles) {
    size_t mark = exec_mark(exec);
    Curve curve = reduction.srgb ? srgb_curve(levels->shape.type) : nullptr;
    if (curve)
        curve = static_cast<Curve>(exec_upload(exec, curve, curve_bytes(levels->shape.type)));
    for (size_t done = 0; done + 1 < count;) {
        Halving next = halving_of(levels + done, reduction, curve, roles);
        size_t fused = reduce_by_tiles(exec, levels + done, count - done, next);
        if (!fused)
            halve(exec, next);
        done += max_size(fused, 1);
    }
    exec_release(exec, mark);
}

} // namespace

const PyramidKernels pyramid_gpu = {reduce, resample};
