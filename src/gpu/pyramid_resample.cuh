// Resampling is the last step of --size.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "kernels/pyramid_resample.h"
}

namespace {

constexpr unsigned THREADS = 256;
// A thread resamples this many rows, and divides only to find the first.
constexpr unsigned RESAMPLED_ROWS = 16;

// The usual types of pictures get specialised kernels; the others share one that branches.
constexpr size_t ANY_TYPE = SAMPLE_TYPE_COUNT;

template <size_t TYPE>
__device__ __forceinline__ SampleType type_of(Shape shape) {
    return TYPE == ANY_TYPE ? shape.type : static_cast<SampleType>(TYPE);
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

__device__ __forceinline__ void resample_general(unsigned block_index, const Resampling &job) {
    size_t index = size_t{block_index} * THREADS + threadIdx.x;
    Shape shape = job.target.shape;
    size_t x = index % shape.width, y = index / shape.width;
    if (y < shape.height)
        resample_pixel_general(&job, points_at(&job, x, y),
                               image_row(&job.target, y) + x * pixel_bytes(shape));
}

constexpr unsigned BYTE_THREADS = 128, BYTE_ROWS = 32;

// Samples u8 bilinearly, and matches resample_pixel bit for bit. A thread mixes each source row of
// its column once. Conversion instructions are slow, so bytes are converted through the mantissa of
// 2^23 instead.
template <unsigned CHANNELS>
__device__ __forceinline__ void resample_bytes(unsigned block_index, const Image &source,
                                               const Image &target, unsigned blocks_across) {
    constexpr float BIAS = 0x1p23f;
    __shared__ float fractions[BYTE_ROWS];
    __shared__ unsigned source_rows[BYTE_ROWS];
    // The sides fit in 16 bits, so the product fits in 32.
    auto position_of = [](unsigned j, size_t from, size_t to, float &fraction) {
        unsigned divisor = max(unsigned(to) - 1, 1u), product = j * (unsigned(from) - 1);
        fraction = float(product % divisor) / float(divisor);
        return product / divisor;
    };
    unsigned x = block_index % blocks_across * BYTE_THREADS + threadIdx.x,
             top = block_index / blocks_across * BYTE_ROWS;
    unsigned rows = min(unsigned(target.shape.height) - top, BYTE_ROWS);
    if (threadIdx.x < rows)
        source_rows[threadIdx.x] = position_of(top + threadIdx.x, source.shape.height,
                                               target.shape.height, fractions[threadIdx.x]);
    __syncthreads();
    if (x >= target.shape.width)
        return;
    float across;
    unsigned left = position_of(x, source.shape.width, target.shape.width, across),
             step = across > 0 ? CHANNELS : 0;
    unsigned next_row = source_rows[0], last_row = unsigned(source.shape.height) - 1;
    const uint8_t *from = image_row(&source, next_row) + left * CHANNELS;
    uint32_t ahead[2][CHANNELS];
    auto load_ahead = [&] {
#pragma unroll
        for (unsigned c = 0; c < CHANNELS; c++)
            ahead[0][c] = from[c], ahead[1][c] = (from + step)[c];
        from += next_row++ < last_row ? source.pitch : 0;
    };
    float above[CHANNELS], below[CHANNELS] = {};
    load_ahead();
    uint8_t *to = image_row(&target, top) + x * CHANNELS;
    for (unsigned y = 0; y < rows; y++, to += target.pitch) {
        for (unsigned wanted = source_rows[y] + 3; next_row < wanted; load_ahead()) {
#pragma unroll
            for (unsigned c = 0; c < CHANNELS; c++) {
                float a = __uint_as_float(__float_as_uint(BIAS) | ahead[0][c]),
                      b = __uint_as_float(__float_as_uint(BIAS) | ahead[1][c]);
                above[c] = below[c];
                below[c] = (a - BIAS) + (b - a) * across;
            }
        }
#pragma unroll
        for (unsigned c = 0; c < CHANNELS; c++)
            to[c] = uint8_t(
                __float_as_uint(above[c] + (below[c] - above[c]) * fractions[y] + 1.5f * BIAS));
    }
}

void resample(Executor *exec, const Resampling *job) {
    Shape shape = job->target.shape;
    if (!is_plain_resampling(job)) {
        size_t mark = exec_mark(exec);
        Resampling own = *job;
        if (own.curve)
            own.curve = static_cast<Curve>(exec_upload(exec, own.curve, curve_bytes(shape.type)));
        launch(exec, kernel_of<resample_general>,
               {divide_up(shape.width * shape.height, THREADS), THREADS}, own);
        return exec_release(exec, mark);
    }
    if (shape.type == SAMPLE_U8 && shape.channels <= MAX_CHANNELS && job->upper_share == 1 &&
        max_size(job->upper.shape.width, job->upper.shape.height) <= UINT16_MAX) {
        size_t across = divide_up(shape.width, BYTE_THREADS);
        with_constant<1, 2, 3, 4>(shape.channels, [&](auto channels) {
            launch(exec, kernel_of<resample_bytes<decltype(channels)::value>, BYTE_THREADS>,
                   {across * divide_up(shape.height, BYTE_ROWS), BYTE_THREADS}, job->upper,
                   job->target, unsigned(across));
        });
        return;
    }
    Grid grid = {divide_up(shape.width * divide_up(shape.height, RESAMPLED_ROWS), THREADS),
                 THREADS};
    auto kernel = shape.type == SAMPLE_U8 ? kernel_of<resample_columns<SAMPLE_U8>>
                                          : kernel_of<resample_columns<ANY_TYPE>>;
    launch(exec, kernel, grid, *job, points_at(job, 1, 1));
}

} // namespace
