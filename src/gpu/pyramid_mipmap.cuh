// Weighted means of u8 pixels, a level at a time: the work of --mipmap.
//
// Every pixel is handled as an RGBA word, and a thread walks down a long column of them.
// Blocks of 2x2 are summed in integers. Areas of 3x3 would need 64 bits, so they are
// estimated in f32, and about one in a thousand is then rounded exactly.
#pragma once

#include "gpu/pyramid_light.cuh"

namespace {

// A thread loads this many pixels ahead of those that it works on. More would spill registers.
constexpr unsigned PIXELS_AHEAD = 2;

// Accesses RGBA pixels in rows that are aligned to 8 bytes.
struct WordPixels {
    static __device__ __forceinline__ unsigned channels(Shape) {
        return 4;
    }

    static __device__ __forceinline__ uint32_t load(const uint8_t *row, size_t x, unsigned) {
        return reinterpret_cast<const uint32_t *>(row)[x];
    }

    static __device__ __forceinline__ uint2 load_pair(const uint8_t *first, unsigned) {
        return __ldg(reinterpret_cast<const uint2 *>(first));
    }

    static __device__ __forceinline__ void store(uint8_t *row, size_t x, unsigned, uint32_t pixel) {
        reinterpret_cast<uint32_t *>(row)[x] = pixel;
    }
};

// Accesses pixels of any other layout. Grey goes in the red byte. A missing alpha reads as 0, and
// the mean is then unweighted.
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

    static __device__ __forceinline__ uint2 load_pair(const uint8_t *first, unsigned channels) {
        return {load(first, 0, channels), load(first, 1, channels)};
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

// Raises each code of `least` that the exact sums put past its limit. It reads the pixels again.
template <typename Pixels>
__device__ __forceinline__ uint32_t round_exactly(const LightTables &tables, const Halving &step,
                                                  unsigned x, unsigned y, uint32_t least) {
    Shape shape = step.source.shape;
    AxisWeights across = weights_at(shape.width, x, FILTER_AREA),
                down = weights_at(shape.height, y, FILTER_AREA);
    uint64_t light[3] = {}, total = 0, alpha = 0, area = across.total * down.total;
    // If all pixels are transparent, a second round takes the mean without alpha weights.
    for (bool by_alpha = step.alpha_weighted; total == 0; by_alpha = false) {
#pragma unroll 1
        for (unsigned row = 0; row < down.count; row++) {
#pragma unroll
            for (unsigned column = 0; column < 3; column++) {
                uint32_t pixel = Pixels::load(image_row(&step.source, 2 * y + row),
                                              min_size(2 * x + column, shape.width - 1),
                                              Pixels::channels(shape));
                uint64_t weight = uint64_t{static_cast<uint32_t>(tap_weight(across, column))} *
                                  static_cast<uint32_t>(tap_weight(down, row));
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

// The weights along an axis, and their change from one target pixel to the next.
struct FloatWeights {
    float3 now;
    float slope;

    __device__ __forceinline__ FloatWeights(size_t side, unsigned j) {
        AxisWeights weights = weights_at(static_cast<unsigned>(side), j, FILTER_AREA);
        auto narrow = [](uint64_t weight) {
            return static_cast<float>(static_cast<uint32_t>(weight));
        };
        now = {narrow(weights.first), narrow(weights.middle), narrow(weights.last)};
        slope = weights.count == 3;
    }

    __device__ __forceinline__ void advance() {
        now.x -= slope;
        now.z += slope;
    }
};

// The two source rows that a target pixel adds to those above it.
struct RowTaps {
    uint3 upper, lower;
};

// Makes the pixels of column `x` from `top` up to `bottom`, 32 at most. Returns a bit for each
// pixel that still needs exact rounding. The lowest bit is for the last pixel.
template <typename Pixels, bool BY_BLOCKS, bool ALPHA_WEIGHTED>
__device__ __forceinline__ uint32_t blend_column(const LightTables &tables, const Halving &step,
                                                 float per_area, unsigned x, unsigned top,
                                                 unsigned bottom) {
    Shape shape = step.source.shape;
    unsigned channels = Pixels::channels(shape);
    unsigned last_row = min(2 * bottom - BY_BLOCKS, static_cast<unsigned>(shape.height) - 1);
    const uint8_t *source = step.source.data + 2 * x * channels;
    auto load_row = [&](unsigned y) {
        const uint8_t *row = source + min(y, last_row) * step.source.pitch;
        uint2 pair = Pixels::load_pair(row, channels);
        return uint3{pair.x, pair.y,
                     !BY_BLOCKS && shape.width % 2 ? Pixels::load(row, 2, channels) : 0};
    };
    // An area of 3x3 shares its first row with the one above.
    auto load_taps = [&](unsigned y) {
        return RowTaps{load_row(2 * y + !BY_BLOCKS), load_row(2 * y + !BY_BLOCKS + 1)};
    };
    RowTaps ahead[PIXELS_AHEAD];
#pragma unroll
    for (unsigned i = 0; i < PIXELS_AHEAD; i++)
        ahead[i] = load_taps(top + i);
    FloatWeights across(shape.width, x), down(shape.height, top);
    auto sum_row = [&](uint3 pixels) {
        return BlendEstimate::of_row(tables, pixels, across.now, ALPHA_WEIGHTED);
    };
    BlendEstimate above = BY_BLOCKS ? BlendEstimate{} : sum_row(load_row(2 * top));
    uint8_t *target = image_row(&step.target, top) + x * channels;
    uint32_t unsure = 0;
    for (unsigned y = top;;) {
        RowTaps now[PIXELS_AHEAD];
#pragma unroll
        for (unsigned i = 0; i < PIXELS_AHEAD; i++) {
            now[i] = ahead[i];
            ahead[i] = load_taps(y + PIXELS_AHEAD + i);
        }
#pragma unroll
        for (unsigned i = 0; i < PIXELS_AHEAD; i++) {
            uint32_t pixel;
            if constexpr (BY_BLOCKS) {
                pixel = blend_block(tables, now[i].upper, now[i].lower, ALPHA_WEIGHTED);
            } else {
                BlendEstimate below = sum_row(now[i].lower);
                BlendEstimate sums =
                    BlendEstimate::of_rows(above, sum_row(now[i].upper), below, down.now);
                unsure = 2 * unsure + !sums.round(tables, per_area, ALPHA_WEIGHTED, pixel);
                above = below;
                down.advance();
            }
            Pixels::store(target, 0, channels, pixel);
            target += step.target.pitch;
            if (++y == bottom)
                return unsure;
        }
    }
}

// The target is cut into bands of `rows` rows. Each band has `columns` threads, of which the last
// few may be idle.
template <typename Pixels, bool BY_BLOCKS, bool ALPHA_WEIGHTED>
__device__ __forceinline__ void blend_columns(unsigned block_index, const Halving &step,
                                              unsigned columns, unsigned rows, float per_area) {
    LightTables &tables = *dynamic_shared<LightTables>();
    tables.fill<!BY_BLOCKS>(step.curve);
    unsigned index = block_index * BLEND_THREADS + threadIdx.x;
    unsigned x = index % columns, top = index / columns * rows;
    unsigned bottom = min(top + rows, static_cast<unsigned>(step.target.shape.height));
    unsigned channels = Pixels::channels(step.target.shape);
    for (unsigned end; x < step.target.shape.width && top < bottom; top = end) {
        end = min(top + 32, bottom);
        uint32_t unsure =
            blend_column<Pixels, BY_BLOCKS, ALPHA_WEIGHTED>(tables, step, per_area, x, top, end);
        for (; unsure; unsure &= unsure - 1) {
            unsigned y = end - __ffs(unsure);
            uint8_t *row = image_row(&step.target, y);
            Pixels::store(
                row, x, channels,
                round_exactly<Pixels>(tables, step, x, y, Pixels::load(row, x, channels)));
        }
    }
}

template <typename Pixels>
auto blend_kernel(const Halving &step) {
    if (halves_by_blocks(step.source.shape, step.filter))
        return step.alpha_weighted
                   ? kernel_of<blend_columns<Pixels, true, true>, BLEND_THREADS, 1>
                   : kernel_of<blend_columns<Pixels, true, false>, BLEND_THREADS, 1>;
    return step.alpha_weighted ? kernel_of<blend_columns<Pixels, false, true>, BLEND_THREADS, 1>
                               : kernel_of<blend_columns<Pixels, false, false>, BLEND_THREADS, 1>;
}

// The source must pass suits_byte_blending.
void blend_bytes(Executor *exec, const Halving &step) {
    Shape target = step.target.shape;
    bool by_words = target.channels == 4 && image_is_aligned(&step.source, 8) &&
                    image_is_aligned(&step.target, 4);
    size_t columns = target.width < WARP_LANES ? target.width : round_up(target.width, WARP_LANES);
    // A wave is as many threads as the GPU runs at once. The bands are sized to fill whole waves,
    // and there are enough of them that at most one in 16 is left over.
    size_t wave = size_t{multiprocessors(exec)} * BLEND_THREADS;
    size_t rows = divide_up(target.height, round_up(16 * columns, wave) / columns);
    Grid grid = {divide_up(columns * divide_up(target.height, rows), BLEND_THREADS), BLEND_THREADS,
                 sizeof(LightTables)};
    launch(exec, by_words ? blend_kernel<WordPixels>(step) : blend_kernel<BytePixels>(step), grid,
           step, static_cast<unsigned>(columns), static_cast<unsigned>(rows),
           reciprocal_area(&step));
}

} // namespace
