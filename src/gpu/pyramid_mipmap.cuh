// Weighted means of u8 pixels, a level at a time: the work of --mipmap.
//
// Every pixel is handled as an RGBA word. A thread makes a short column of them, with all its loads
// in flight at once. The cost lies in the table of light, so shared memory holds a copy for each
// lane, which no two lanes can meet in; blocks stay resident so that they fill it only once.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "core/pyramid_blend.h"
}

namespace {

#ifndef TUNE_MIP_THREADS
#define TUNE_MIP_THREADS 512
#define TUNE_MIP_BLOCKS 2
#define TUNE_MIP_ROWS 4
#endif
constexpr unsigned BLEND_THREADS = TUNE_MIP_THREADS;
constexpr unsigned BLEND_BLOCKS_PER_MULTIPROCESSOR = TUNE_MIP_BLOCKS;
constexpr unsigned COLUMN_PIXELS = TUNE_MIP_ROWS;

struct LightTables {
    uint32_t light[256][WARP_LANES]; // as f32 where means are estimated
    uint32_t steps[SRGB8_BUCKETS];

    template <bool AS_FLOAT>
    __device__ __forceinline__ void fill(Curve curve) {
#pragma unroll
        for (unsigned first = 0; first < 256 * WARP_LANES; first += BLEND_THREADS) {
            unsigned code = (first + threadIdx.x) / WARP_LANES;
            uint32_t value = byte_light(curve, code);
            light[code][threadIdx.x % WARP_LANES] =
                AS_FLOAT ? __float_as_uint(static_cast<float>(value)) : value;
        }
#pragma unroll
        for (unsigned first = 0; first < SRGB8_BUCKETS; first += BLEND_THREADS)
            if (first + threadIdx.x < SRGB8_BUCKETS)
                steps[first + threadIdx.x] = byte_step(curve, first + threadIdx.x);
        __syncthreads();
    }

    // One instruction picks the byte, scales it to a row of the table and adds the lane's place.
    __device__ __forceinline__ uint32_t light_of(uint32_t pixel, unsigned channel) const {
        uint32_t row_bytes = sizeof light[0], lane_offset = threadIdx.x % WARP_LANES * 4;
        uint32_t offset = __dp4a(pixel, row_bytes << 8 * channel, lane_offset);
        return *reinterpret_cast<const uint32_t *>(reinterpret_cast<const char *>(light) + offset);
    }

    __device__ __forceinline__ uint32_t step_of(uint32_t value) const {
        return steps[value >> LIGHT_FRACTION_BITS];
    }
};

__device__ __forceinline__ uint32_t code_in_step(uint32_t step, uint32_t light) {
    return (step & 0xff) + (light >= step >> 8);
}

// RGBA in rows that start on 8 bytes.
struct WordPixels {
    static __device__ __forceinline__ uint32_t load(const uint8_t *row, size_t x, unsigned) {
        return __ldg(reinterpret_cast<const uint32_t *>(row) + x);
    }

    static __device__ __forceinline__ uint2 load_pair(const uint8_t *row, size_t pair, unsigned) {
        return __ldg(reinterpret_cast<const uint2 *>(row) + pair);
    }

    static __device__ __forceinline__ void store(uint8_t *row, size_t x, unsigned, uint32_t pixel) {
        reinterpret_cast<uint32_t *>(row)[x] = pixel;
    }
};

// Any other layout. Grey stands in red; a missing alpha is 0, and the mean plain.
struct BytePixels {
    static __device__ __forceinline__ uint32_t load(const uint8_t *row, size_t x,
                                                    unsigned channels) {
        const uint8_t *bytes = row + x * channels;
        uint32_t pixel = __ldg(bytes);
        if (channels >= 3)
            pixel |= uint32_t{__ldg(bytes + 1)} << 8 | uint32_t{__ldg(bytes + 2)} << 16;
        if (channels % 2 == 0)
            pixel |= uint32_t{__ldg(bytes + channels - 1)} << 24;
        return pixel;
    }

    static __device__ __forceinline__ uint2 load_pair(const uint8_t *row, size_t pair,
                                                      unsigned channels) {
        return {load(row, 2 * pair, channels), load(row, 2 * pair + 1, channels)};
    }

    static __device__ __forceinline__ void store(uint8_t *row, size_t x, unsigned channels,
                                                 uint32_t pixel) {
        uint8_t *bytes = row + x * channels;
        bytes[0] = static_cast<uint8_t>(pixel);
        if (channels >= 3) {
            bytes[1] = static_cast<uint8_t>(pixel >> 8);
            bytes[2] = static_cast<uint8_t>(pixel >> 16);
        }
        if (channels % 2 == 0)
            bytes[channels - 1] = static_cast<uint8_t>(pixel >> 24);
    }
};

// A block of 2x2 in integers: four times an alpha times a light stays under 2^32.
__device__ __forceinline__ uint32_t blend_block(const LightTables &tables, uint2 upper, uint2 lower,
                                                bool alpha_weighted) {
    uint32_t pixels[4] = {upper.x, upper.y, lower.x, lower.y}, weights[4], alphas = 0;
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        alphas += pixels[i] >> 24;
    bool is_plain = !alpha_weighted || alphas == 0;
#pragma unroll
    for (unsigned i = 0; i < 4; i++)
        weights[i] = is_plain ? 1 : pixels[i] >> 24;
    uint32_t total = is_plain ? 4 : alphas, result = (alphas + 2) / 4 << 24;
    // A little under 2^32 / total, so that a quotient by it is right or 1 short.
    uint32_t reciprocal = UINT32_MAX / total;
#pragma unroll
    for (unsigned channel = 0; channel < 3; channel++) {
        uint32_t sum = 0;
#pragma unroll
        for (unsigned i = 0; i < 4; i++)
            sum += weights[i] * tables.light_of(pixels[i], channel);
        uint32_t light = __umulhi(sum, reciprocal);
        light += sum - light * total >= total;
        result += code_in_step(tables.step_of(light), light) << 8 * channel;
    }
    return result;
}

template <typename Pixels>
__device__ __forceinline__ void blend_blocks(const LightTables &tables, const Halving &step,
                                             unsigned x, unsigned top) {
    auto channels = static_cast<unsigned>(step.source.shape.channels);
    auto rows = static_cast<unsigned>(step.target.shape.height);
    uint2 pairs[2 * COLUMN_PIXELS];
#pragma unroll
    for (unsigned i = 0; i < 2 * COLUMN_PIXELS; i++)
        pairs[i] =
            Pixels::load_pair(image_row(&step.source, min(2 * top + i, 2 * rows - 1)), x, channels);
#pragma unroll
    for (unsigned i = 0; i < COLUMN_PIXELS; i++) {
        uint32_t pixel = blend_block(tables, pairs[2 * i], pairs[2 * i + 1], step.alpha_weighted);
        if (top + i < rows)
            Pixels::store(image_row(&step.target, top + i), x, channels, pixel);
    }
}

// Weighted sums, as ESTIMATE_ERROR describes them.
struct Estimate {
    float light[3], opacity, alpha;

    __device__ __forceinline__ void add_pixel(const LightTables &tables, uint32_t pixel, float area,
                                              bool alpha_weighted) {
        auto its_alpha = static_cast<float>(pixel >> 24);
        float weight = fmaf(its_alpha, alpha_weighted ? area : 0,
                            alpha_weighted ? area * LEAST_OPACITY : area);
#pragma unroll
        for (unsigned i = 0; i < 3; i++)
            light[i] = fmaf(weight, __uint_as_float(tables.light_of(pixel, i)), light[i]);
        opacity += weight;
        alpha = fmaf(area, its_alpha, alpha);
    }

    __device__ __forceinline__ void add_row(const Estimate &row, float area) {
#pragma unroll
        for (unsigned i = 0; i < 3; i++)
            light[i] = fmaf(area, row.light[i], light[i]);
        opacity = fmaf(area, row.opacity, opacity);
        alpha = fmaf(area, row.alpha, alpha);
    }

    // False if a mean is too near a limit to tell its code.
    __device__ __forceinline__ bool round(const LightTables &tables, float per_area,
                                          uint32_t &pixel) const {
        float per_opacity = __frcp_rn(opacity), mean_alpha = alpha * per_area;
        pixel = static_cast<uint32_t>(fmaf(mean_alpha, 1 - ESTIMATE_ERROR, 0.5f));
        bool is_sure = fmaf(mean_alpha, 1 + ESTIMATE_ERROR, -0.5f) < static_cast<float>(pixel);
        pixel <<= 24;
#pragma unroll
        for (unsigned i = 0; i < 3; i++) {
            float mean = light[i] * per_opacity;
            auto least = static_cast<uint32_t>(mean * (1 - ESTIMATE_ERROR));
            auto most = static_cast<uint32_t>(mean * (1 + ESTIMATE_ERROR));
            uint32_t step = tables.step_of(least), code = code_in_step(step, least);
            is_sure &= code == code_in_step(step, most);
            pixel += code << 8 * i;
        }
        return is_sure;
    }
};

__device__ __forceinline__ float3 span_weights(size_t side, unsigned j) {
    Span span = span_at(static_cast<unsigned>(side), j, FILTER_AREA);
    auto narrow = [](uint64_t weight) { return static_cast<float>(static_cast<uint32_t>(weight)); };
    return {narrow(span.first), narrow(span.middle), narrow(span.last)};
}

// Out of line, so that this rare case does not crowd the registers of the usual one.
__device__ __attribute__((noinline)) void blend_exactly(const Halving &step, unsigned x,
                                                        unsigned y) {
    blend_pixel(SAMPLE_U8, &step, x, y);
}

// Up to 3x3 pixels each. A row of the source serves the target pixels above and below it.
template <typename Pixels>
__device__ __forceinline__ void blend_areas(const LightTables &tables, const Halving &step,
                                            float per_area, unsigned x, unsigned top) {
    constexpr unsigned ROWS = 2 * COLUMN_PIXELS + 1;
    Shape shape = step.source.shape;
    auto channels = static_cast<unsigned>(shape.channels);
    unsigned third = min(2 * x + 2, static_cast<unsigned>(shape.width) - 1);
    uint2 pairs[ROWS];
    uint32_t thirds[ROWS];
#pragma unroll
    for (unsigned i = 0; i < ROWS; i++) {
        unsigned y = min(2 * top + i, static_cast<unsigned>(shape.height) - 1);
        pairs[i] = Pixels::load_pair(image_row(&step.source, y), x, channels);
        thirds[i] = Pixels::load(image_row(&step.source, y), third, channels);
    }
    float3 across = span_weights(shape.width, x);
    auto sum_row = [&](unsigned i) {
        Estimate row = {};
        row.add_pixel(tables, pairs[i].x, across.x, step.alpha_weighted);
        row.add_pixel(tables, pairs[i].y, across.y, step.alpha_weighted);
        row.add_pixel(tables, thirds[i], across.z, step.alpha_weighted);
        return row;
    };
    Estimate shared_row = sum_row(0);
    unsigned unsure = 0;
#pragma unroll
    for (unsigned i = 0; i < COLUMN_PIXELS; i++) {
        if (top + i >= step.target.shape.height)
            break;
        float3 down = span_weights(shape.height, top + i);
        Estimate sums = {};
        sums.add_row(shared_row, down.x);
        sums.add_row(sum_row(2 * i + 1), down.y);
        shared_row = sum_row(2 * i + 2);
        sums.add_row(shared_row, down.z);
        uint32_t pixel;
        unsure |= sums.round(tables, per_area, pixel) ? 0 : 1u << i;
        Pixels::store(image_row(&step.target, top + i), x, channels, pixel);
    }
#pragma unroll 1
    for (unsigned y = top; unsure; unsure >>= 1, y++)
        if (unsure & 1)
            blend_exactly(step, x, y);
}

// Threads take columns in reading order, `columns` to a band, of which the last few may be idle.
template <typename Pixels, bool BY_BLOCKS>
__global__ __launch_bounds__(BLEND_THREADS, BLEND_BLOCKS_PER_MULTIPROCESSOR) void blend_columns(
    const __grid_constant__ Halving step, unsigned columns, float per_area) {
    LightTables &tables = *dynamic_shared<LightTables>();
    tables.fill<!BY_BLOCKS>(step.curve);
    unsigned first = blockIdx.x * BLEND_THREADS + threadIdx.x, stride = gridDim.x * BLEND_THREADS;
    unsigned x = first % columns, top = first / columns * COLUMN_PIXELS;
    unsigned x_stride = stride % columns, top_stride = stride / columns * COLUMN_PIXELS;
    while (top < step.target.shape.height) {
        if (x < step.target.shape.width) {
            if constexpr (BY_BLOCKS)
                blend_blocks<Pixels>(tables, step, x, top);
            else
                blend_areas<Pixels>(tables, step, per_area, x, top);
        }
        x += x_stride;
        top += top_stride + (x >= columns ? COLUMN_PIXELS : 0);
        x -= x >= columns ? columns : 0;
    }
}

// For a source that suits_byte_blending.
void blend_bytes(Executor *exec, const Halving &step) {
    Shape source = step.source.shape, target = step.target.shape;
    bool by_blocks = halves_by_blocks(source, step.filter);
    bool by_words = source.channels == 4 && image_is_aligned(&step.source, 8) &&
                    image_is_aligned(&step.target, 4);
    auto kernel =
        by_words    ? by_blocks ? blend_columns<WordPixels, true> : blend_columns<WordPixels, false>
           : by_blocks ? blend_columns<BytePixels, true>
                    : blend_columns<BytePixels, false>;
    size_t columns = target.width < WARP_LANES ? target.width : round_up(target.width, WARP_LANES);
    size_t blocks = divide_up(columns * divide_up(target.height, COLUMN_PIXELS), BLEND_THREADS);
    size_t resident = size_t{multiprocessors(exec)} * BLEND_BLOCKS_PER_MULTIPROCESSOR;
    launch(exec, kernel, {min_size(blocks, resident), BLEND_THREADS, sizeof(LightTables)}, step,
           static_cast<unsigned>(columns), reciprocal_area(&step));
}

} // namespace
