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
#define TUNE_PREFETCH 1
#endif
constexpr unsigned BLEND_THREADS = TUNE_MIP_THREADS;
constexpr unsigned BLEND_BLOCKS_PER_MULTIPROCESSOR = TUNE_MIP_BLOCKS;
constexpr unsigned COLUMN_PIXELS = TUNE_MIP_ROWS;

// With no curve, light is the code in the same fixed point.
__device__ __forceinline__ uint32_t light_of_code(Curve curve, uint32_t code) {
    return curve ? __ldg(curve + code) : code << LIGHT_FRACTION_BITS;
}

// The least light that rounds to the next code; for 255, more than any light.
__device__ __forceinline__ uint32_t limit_of_code(Curve curve, uint32_t code) {
    return min(curve ? __ldg(curve + 256 + code) : (2 * code + 1) << (LIGHT_FRACTION_BITS - 1),
               1u << 23);
}

// Adding 2^23 to an f32 leaves its whole part in the low bits, above these.
constexpr float WHOLE_BIAS = 1 << 23;
constexpr uint32_t WHOLE_BIAS_BITS = 0x4b000000;

struct LightTables {
    alignas(16) uint32_t light[256][WARP_LANES];
    // For each bucket, what to add to a light in it to get its code in the top byte.
    uint32_t steps[SRGB8_BUCKETS];

    // For estimates, `light` holds f32, and `steps` allows for WHOLE_BIAS.
    template <bool FOR_ESTIMATES>
    __device__ __forceinline__ void fill(Curve curve) {
        constexpr unsigned VECTORS = WARP_LANES / 4;
#pragma unroll
        for (unsigned first = 0; first < 256 * VECTORS; first += BLEND_THREADS) {
            uint32_t value = light_of_code(curve, (first + threadIdx.x) / VECTORS);
            if (FOR_ESTIMATES)
                value = __float_as_uint(static_cast<float>(value));
            reinterpret_cast<uint4 *>(light)[first + threadIdx.x] = {value, value, value, value};
        }
#pragma unroll
        for (unsigned first = 0; first < SRGB8_BUCKETS; first += BLEND_THREADS) {
            unsigned bucket = min(first + threadIdx.x, SRGB8_BUCKETS - 1u);
            uint32_t code = curve ? __ldg(curve + 2 * 256 + bucket) : min(bucket, 255u);
            uint32_t step = ((code + 1) << 24) - limit_of_code(curve, code);
            if (bucket == first + threadIdx.x)
                steps[bucket] = step - (FOR_ESTIMATES ? WHOLE_BIAS_BITS : 0);
        }
        __syncthreads();
    }

    // One instruction picks the byte, scales it to a row of the table and adds the lane's place.
    __device__ __forceinline__ uint32_t light_of(uint32_t pixel, unsigned channel) const {
        uint32_t row_bytes = sizeof light[0], lane_offset = threadIdx.x % WARP_LANES * 4;
        uint32_t offset = __dp4a(pixel, row_bytes << 8 * channel, lane_offset);
        return *reinterpret_cast<const uint32_t *>(reinterpret_cast<const char *>(light) + offset);
    }

    __device__ __forceinline__ uint32_t step_of(uint32_t value) const {
        return steps[value >> LIGHT_FRACTION_BITS & 0xfff];
    }
};

// From colours in their top bytes and an alpha in its low byte.
__device__ __forceinline__ uint32_t pack_pixel(const uint32_t (&colours)[3], uint32_t alpha) {
    return __byte_perm(__byte_perm(colours[0], colours[1], 0x73),
                       __byte_perm(colours[2], alpha, 0x43), 0x5410);
}

// RGBA in rows that start on 8 bytes.
struct WordPixels {
    static __device__ __forceinline__ unsigned channels(Shape) {
        return 4;
    }

    static __device__ __forceinline__ uint32_t load(const uint8_t *row, size_t x, unsigned) {
        return reinterpret_cast<const uint32_t *>(row)[x];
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
    static __device__ __forceinline__ unsigned channels(Shape shape) {
        return static_cast<unsigned>(shape.channels);
    }

    static __device__ __forceinline__ uint32_t load(const uint8_t *row, size_t x,
                                                    unsigned channels) {
        const uint8_t *bytes = row + x * channels;
        uint32_t pixel = bytes[0];
        if (channels >= 3)
            pixel |= uint32_t{bytes[1]} << 8 | uint32_t{bytes[2]} << 16;
        if (channels % 2 == 0)
            pixel |= uint32_t{bytes[channels - 1]} << 24;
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
    uint32_t total = is_plain ? 4 : alphas, colours[3];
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
        colours[channel] = tables.step_of(light) + light;
    }
    return pack_pixel(colours, (alphas + 2) / 4);
}

template <typename Pixels>
__device__ __forceinline__ void blend_blocks(const LightTables &tables, const Halving &step,
                                             unsigned x, unsigned top) {
    unsigned channels = Pixels::channels(step.source.shape);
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
    float light[3], alpha;

    static __device__ __forceinline__ Estimate of_row(const LightTables &tables, uint3 pixels,
                                                      float3 areas, bool alpha_weighted) {
        Estimate row;
        const uint32_t taps[] = {pixels.x, pixels.y, pixels.z};
        const float tap_areas[] = {areas.x, areas.y, areas.z};
#pragma unroll
        for (unsigned tap = 0; tap < 3; tap++) {
            float area = tap_areas[tap];
            float alpha = fmaf(static_cast<float>(taps[tap] >> 24), area, area * LEAST_OPACITY);
            float weight = alpha_weighted ? alpha : area;
#pragma unroll
            for (unsigned i = 0; i < 3; i++) {
                float light = __uint_as_float(tables.light_of(taps[tap], i));
                row.light[i] = tap ? fmaf(weight, light, row.light[i]) : weight * light;
            }
            row.alpha = tap ? row.alpha + alpha : alpha;
        }
        return row;
    }

    static __device__ __forceinline__ Estimate of_rows(Estimate a, Estimate b, Estimate c,
                                                       float3 areas) {
        auto sum = [&](float first, float middle, float last) {
            return fmaf(areas.z, last, fmaf(areas.y, middle, areas.x * first));
        };
        return {{sum(a.light[0], b.light[0], c.light[0]), sum(a.light[1], b.light[1], c.light[1]),
                 sum(a.light[2], b.light[2], c.light[2])},
                sum(a.alpha, b.alpha, c.alpha)};
    }

    // Gives the least codes that the means can have; false if one of them may be 1 more.
    __device__ __forceinline__ bool round(const LightTables &tables, float per_area,
                                          bool alpha_weighted, uint32_t &pixel) const {
        constexpr float LESS = 1 - ESTIMATE_ERROR, MORE = 1 + ESTIMATE_ERROR;
        float per_weight = alpha_weighted ? __fdividef(1, alpha) : per_area;
        uint32_t colours[3], doubts = 0;
#pragma unroll
        for (unsigned i = 0; i < 3; i++) {
            uint32_t least = __float_as_uint(__fmaf_rd(light[i], per_weight * LESS, WHOLE_BIAS));
            uint32_t most = __float_as_uint(__fmaf_rd(light[i], per_weight * MORE, WHOLE_BIAS));
            uint32_t step = tables.step_of(least);
            colours[i] = step + least;
            doubts |= colours[i] ^ (step + most);
        }
        float least_alpha = fmaf(alpha, per_area * LESS, WHOLE_BIAS);
        pixel = pack_pixel(colours, __float_as_uint(least_alpha));
        return doubts >> 24 == 0 && least_alpha == fmaf(alpha, per_area * MORE, WHOLE_BIAS);
    }
};

// Raises each code of `least` that the exact sums put past its limit. It reads the pixels again.
template <typename Pixels>
__device__ __forceinline__ uint32_t settle(const LightTables &tables, const Halving &step,
                                           unsigned x, unsigned y, uint32_t least) {
    Shape shape = step.source.shape;
    Span across = span_at(shape.width, x, FILTER_AREA),
         down = span_at(shape.height, y, FILTER_AREA);
    uint64_t light[3] = {}, total = 0, alpha = 0, area = across.total * down.total;
    // Where all is clear, a second round takes the plain mean.
    for (bool by_alpha = step.alpha_weighted; total == 0; by_alpha = false) {
#pragma unroll 1
        for (unsigned row = 0; row < down.count; row++) {
#pragma unroll
            for (unsigned column = 0; column < 3; column++) {
                uint32_t pixel = Pixels::load(image_row(&step.source, 2 * y + row),
                                              min_size(2 * x + column, shape.width - 1),
                                              Pixels::channels(shape));
                uint64_t weight = uint64_t{static_cast<uint32_t>(span_weight(across, column))} *
                                  static_cast<uint32_t>(span_weight(down, row));
                alpha += weight * (pixel >> 24);
                weight *= by_alpha ? pixel >> 24 : 1;
                total += weight;
#pragma unroll
                for (unsigned i = 0; i < 3; i++)
                    light[i] +=
                        weight * static_cast<uint32_t>(__uint_as_float(tables.light_of(pixel, i)));
            }
        }
    }
    uint32_t raises = 2 * alpha >= (2 * (least >> 24) + 1) * area ? 1 << 24 : 0;
#pragma unroll
    for (unsigned i = 0; i < 3; i++) {
        uint32_t code = least >> 8 * i & 0xff;
        raises |=
            code < 255 && light[i] >= limit_of_code(step.curve, code) * total ? 1 << 8 * i : 0;
    }
    return least + raises;
}

// The weights of a Span, and their change from one target pixel to the next.
struct Weights {
    float3 now;
    float slope;

    __device__ __forceinline__ Weights(size_t side, unsigned j) {
        Span span = span_at(static_cast<unsigned>(side), j, FILTER_AREA);
        auto narrow = [](uint64_t weight) {
            return static_cast<float>(static_cast<uint32_t>(weight));
        };
        now = {narrow(span.first), narrow(span.middle), narrow(span.last)};
        slope = span.count == 3;
    }

    __device__ __forceinline__ void advance() {
        now.x -= slope;
        now.z += slope;
    }
};

// Up to 3x3 pixels each. A row of the source serves the target pixels above and below it.
template <typename Pixels>
__device__ __forceinline__ void blend_areas(const LightTables &tables, const Halving &step,
                                            float per_area, unsigned x, unsigned top) {
    constexpr unsigned ROWS = 2 * COLUMN_PIXELS + 1;
    Shape shape = step.source.shape;
    unsigned channels = Pixels::channels(shape);
    unsigned rows_below = static_cast<unsigned>(shape.height) - 1 - 2 * top;
    const uint8_t *corner = image_row(&step.source, 2 * top) + 2 * x * channels;
    uint3 taps[ROWS];
#pragma unroll
    for (unsigned i = 0; i < ROWS; i++) {
        const uint8_t *row = corner + min(i, rows_below) * step.source.pitch;
        uint2 pair = Pixels::load_pair(row, 0, channels);
        taps[i] = {pair.x, pair.y, shape.width % 2 ? Pixels::load(row, 2, channels) : 0};
    }
    Weights across(shape.width, x), down(shape.height, top);
    auto sum_row = [&](unsigned i) {
        return Estimate::of_row(tables, taps[i], across.now, step.alpha_weighted);
    };
    Estimate above = sum_row(0);
    uint8_t *target = image_row(&step.target, top) + x * channels;
    unsigned unsure = 0;
#pragma unroll
    for (unsigned i = 0; i < COLUMN_PIXELS; i++) {
        Estimate below = sum_row(2 * i + 2);
        Estimate sums = Estimate::of_rows(above, sum_row(2 * i + 1), below, down.now);
        if (2 * i < rows_below) {
            uint32_t pixel;
            unsure |= sums.round(tables, per_area, step.alpha_weighted, pixel) ? 0 : 1u << i;
            Pixels::store(target + i * step.target.pitch, 0, channels, pixel);
        }
        above = below;
        down.advance();
    }
    for (; unsure; unsure &= unsure - 1) {
        unsigned y = top + __ffs(unsure) - 1;
        uint8_t *row = image_row(&step.target, y);
        Pixels::store(row, x, channels,
                      settle<Pixels>(tables, step, x, y, Pixels::load(row, x, channels)));
    }
}

// Asks for the lines that the warp's columns will need, which start at `x` for this lane.
__device__ __forceinline__ void prefetch_columns([[maybe_unused]] const Image &source,
                                                 [[maybe_unused]] unsigned x,
                                                 [[maybe_unused]] unsigned top) {
#if defined(__CUDA_ARCH__) && TUNE_PREFETCH
    unsigned y = 2 * top + threadIdx.x % (2 * COLUMN_PIXELS);
    if (y < source.shape.height && 2 * x < source.shape.width)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(
            image_row(&source, y) + 2 * x * static_cast<unsigned>(source.shape.channels)));
#endif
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
        bool wraps = x + x_stride >= columns;
        unsigned next_x = x + x_stride - (wraps ? columns : 0);
        unsigned next_top = top + top_stride + (wraps ? COLUMN_PIXELS : 0);
        prefetch_columns(step.source, next_x, next_top);
        if (x < step.target.shape.width) {
            if constexpr (BY_BLOCKS)
                blend_blocks<Pixels>(tables, step, x, top);
            else
                blend_areas<Pixels>(tables, step, per_area, x, top);
        }
        x = next_x;
        top = next_top;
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
