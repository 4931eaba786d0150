// Makes four levels of a pyramid from one read of the source.
//
// A block copies a tile of 16 rows into shared memory, halves it there four times, and copies each
// level out. Global memory sees only whole, coalesced 16-byte accesses, whatever the pixel size.
// At the image's edge the rest of the tile holds junk, which reaches no pixel that is stored.
#pragma once

#include <cstring>
#include <type_traits>

#include "gpu/packs.cuh"
#include "gpu/pyramid_means.cuh"

extern "C" {
#include "kernels/pyramid_block.h"
}

namespace {

constexpr unsigned TILE_LEVELS = 4;
constexpr unsigned TILE_ROWS = 1 << TILE_LEVELS;
constexpr unsigned TILE_THREADS = 256;

// This size gives whole pixels and whole vectors at every level.
constexpr unsigned tile_row_bytes(size_t channels) {
    return channels == 3 ? 1536 : 1024;
}

struct TileLevel {
    uint8_t *data;
    size_t pitch, row_bytes, rows;
    bool is_aligned;
};

struct TileJob {
    TileLevel levels[TILE_LEVELS + 1];
    unsigned depth, tiles_across;
    Shape shape;
    Filter filter;
    NarrowNoData nodata;
};

// From Ampere on the bytes go straight to shared memory, and a whole tile is in flight at once.
__device__ __forceinline__ void start_load(uint8_t *shared, const uint8_t *global) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(
                     static_cast<unsigned>(__cvta_generic_to_shared(shared))),
                 "l"(global)
                 : "memory");
#else
    *reinterpret_cast<uint4 *>(shared) = __ldg(reinterpret_cast<const uint4 *>(global));
#endif
}

__device__ __forceinline__ void finish_loads() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

enum class CopyDirection {
    IN,
    OUT
};

// Copies the part of a tile that lies in the image: by vectors, then what is left by bytes.
template <CopyDirection DIRECTION, unsigned ROW_BYTES, unsigned ROWS>
__device__ __forceinline__ void copy_tile(uint8_t *tile, const TileLevel &level, uint2 position) {
    constexpr unsigned VECTORS = ROW_BYTES / CHUNK_BYTES;
    size_t left = size_t{position.x} * ROW_BYTES, top = size_t{position.y} * ROWS;
    if (left >= level.row_bytes || top >= level.rows)
        return;
    uint8_t *corner = level.data + top * level.pitch + left;
    auto bytes = static_cast<unsigned>(min_size(level.row_bytes - left, ROW_BYTES));
    auto rows = static_cast<unsigned>(min_size(level.rows - top, ROWS));
    unsigned vector_bytes = level.is_aligned ? bytes & ~(CHUNK_BYTES - 1) : 0;
#pragma unroll
    for (unsigned first = 0; first < ROWS * VECTORS; first += TILE_THREADS) {
        unsigned index = first + threadIdx.x;
        unsigned y = index / VECTORS, x = index % VECTORS * CHUNK_BYTES;
        uint8_t *near = tile + index * CHUNK_BYTES, *far = corner + y * level.pitch + x;
        if (y >= rows || x >= vector_bytes)
            continue;
        if constexpr (DIRECTION == CopyDirection::IN)
            start_load(near, far);
        else
            *reinterpret_cast<uint4 *>(far) = *reinterpret_cast<const uint4 *>(near);
    }
    constexpr unsigned ROW_THREADS = TILE_THREADS / ROWS;
    unsigned y = threadIdx.x / ROW_THREADS;
    if (vector_bytes == bytes || y >= rows)
        return;
#pragma unroll 1
    for (unsigned x = vector_bytes + threadIdx.x % ROW_THREADS; x < bytes; x += ROW_THREADS) {
        if constexpr (DIRECTION == CopyDirection::IN)
            tile[y * ROW_BYTES + x] = corner[y * level.pitch + x];
        else
            corner[y * level.pitch + x] = tile[y * ROW_BYTES + x];
    }
}

// The box filter for a common format, on runs of whole pixels that are also whole words. `Mean`
// is one of those in pyramid_means.cuh, or void for the plain mean.
template <typename T, unsigned CHANNELS, typename Mean = void>
struct PackedBox {
    static constexpr unsigned ROW_BYTES = tile_row_bytes(CHANNELS);
    static constexpr unsigned WORDS = CHANNELS == 3 ? 3 : CHANNELS * sizeof(T) == 16 ? 4 : 2;
    static constexpr unsigned PER_WORD = 4 / sizeof(T);
    using Run = uint32_t[2 * WORDS];

    static __device__ __forceinline__ void load(Run &run, const uint8_t *from) {
        using Vector = std::conditional_t<WORDS == 3, uint2, uint4>;
#pragma unroll
        for (unsigned i = 0; i < 8 * WORDS / sizeof(Vector); i++) {
            Vector vector = reinterpret_cast<const Vector *>(from)[i];
            memcpy(run + i * sizeof(Vector) / 4, &vector, sizeof(Vector));
        }
    }

    // Adds 64 times the bytes at `left` and `right` to `sum`, so that a sum of four bytes has their
    // mean in byte 1.
    static __device__ __forceinline__ uint32_t add_bytes(const Run &run, unsigned left,
                                                         unsigned right, uint32_t sum) {
        uint32_t pick_left = 64u << left % 4 * 8, pick_right = 64u << right % 4 * 8;
        if (left / 4 == right / 4)
            return __dp4a(run[left / 4], pick_left | pick_right, sum);
        return __dp4a(run[left / 4], pick_left, __dp4a(run[right / 4], pick_right, sum));
    }

    static __device__ __forceinline__ uint32_t sample_at(const Run &run, unsigned index) {
        return static_cast<UnsignedOf<sizeof(T)>>(run[index / PER_WORD] >>
                                                  index % PER_WORD * 8 * sizeof(T));
    }

    // A mean of bytes is returned in byte 1.
    static __device__ __forceinline__ uint32_t mean(const TileJob &job, const Run &upper,
                                                    const Run &lower, unsigned sample) {
        unsigned left = 2 * sample - sample % CHANNELS, right = left + CHANNELS;
        if constexpr (!std::is_void_v<Mean>)
            return Mean::of(job.nodata, {sample_at(upper, left), sample_at(upper, right),
                                         sample_at(lower, left), sample_at(lower, right)})
                   << (sizeof(T) == 1 ? 8 : 0);
        else if constexpr (sizeof(T) == 1)
            return add_bytes(upper, left, right, add_bytes(lower, left, right, 2 * 64));
        else if constexpr (sizeof(T) == 2)
            return (sample_at(upper, left) + sample_at(upper, right) + sample_at(lower, left) +
                    sample_at(lower, right) + 2) /
                   4;
        else
            return __float_as_uint(
                BOX_OF_FLOATS(__uint_as_float(upper[left]), __uint_as_float(upper[right]),
                              __uint_as_float(lower[left]), __uint_as_float(lower[right])));
    }

    static __device__ __forceinline__ uint32_t word(const TileJob &job, const Run &upper,
                                                    const Run &lower, unsigned index) {
        uint32_t means[PER_WORD];
#pragma unroll
        for (unsigned i = 0; i < PER_WORD; i++)
            means[i] = mean(job, upper, lower, index * PER_WORD + i);
        if constexpr (sizeof(T) == 1)
            return __byte_perm(__byte_perm(means[0], means[1], 0x51),
                               __byte_perm(means[2], means[3], 0x51), 0x5410);
        else if constexpr (sizeof(T) == 2)
            return __byte_perm(means[0], means[1], 0x5410);
        else
            return means[0];
    }

    // Makes `rows` rows of `bytes` each.
    static __device__ __forceinline__ void halve(const TileJob &job, const uint8_t *from,
                                                 uint8_t *to, unsigned bytes, unsigned rows) {
        struct alignas(WORDS == 3 ? 4 : 4 * WORDS) Means {
            uint32_t words[WORDS];
        };
        unsigned runs = bytes / sizeof(Means);
        for (unsigned index = threadIdx.x; index < rows * runs; index += TILE_THREADS) {
            const uint8_t *above = from + (index + index / runs * runs) * sizeof(Run);
            Run upper, lower;
            load(upper, above);
            load(lower, above + 2 * bytes);
            Means means;
#pragma unroll
            for (unsigned i = 0; i < WORDS; i++)
                means.words[i] = word(job, upper, lower, i);
            reinterpret_cast<Means *>(to)[index] = means;
        }
    }
};

// Applies any filter, a pixel at a time. Callers pass a constant `format` where they can.
__device__ __forceinline__ void halve_pixels(Shape format, Filter filter, const uint8_t *from,
                                             uint8_t *to, unsigned bytes, unsigned rows) {
    auto step = static_cast<unsigned>(pixel_bytes(format));
    unsigned width = bytes / step; // a power of two
#pragma unroll 1
    for (unsigned index = threadIdx.x; index < rows * width; index += TILE_THREADS) {
        unsigned first = 2 * (index + (index & ~(width - 1)));
        filter_block(format.type, format.channels, filter,
                     block_at(from + first * step, 2 * bytes, step), to + index * step);
    }
}

// Halves label masks of grey u8, four pixels to a word.
template <Filter FILTER>
struct PackedLabels {
    static constexpr unsigned ROW_BYTES = tile_row_bytes(1);

    // The top bit of each byte says whether the two differ there.
    static __device__ __forceinline__ uint32_t differ(uint32_t a, uint32_t b) {
        return (((a ^ b) & 0x7f7f7f7f) + 0x7f7f7f7f) | (a ^ b);
    }

    static __device__ __forceinline__ uint32_t choose(uint32_t top_bits, uint32_t set,
                                                      uint32_t clear) {
        uint32_t mask = (top_bits >> 7 & 0x01010101) * 0xff;
        return (set & mask) | (clear & ~mask);
    }

    static __device__ __forceinline__ uint32_t filter(uint2 upper, uint2 lower) {
        uint32_t a = __byte_perm(upper.x, upper.y, 0x6420),
                 b = __byte_perm(upper.x, upper.y, 0x7531);
        uint32_t c = __byte_perm(lower.x, lower.y, 0x6420),
                 d = __byte_perm(lower.x, lower.y, 0x7531);
        if (FILTER == FILTER_NEAREST)
            return a;
        if (FILTER == FILTER_MIN)
            return __vminu4(__vminu4(a, b), __vminu4(c, d));
        if (FILTER == FILTER_MAX)
            return __vmaxu4(__vmaxu4(a, b), __vmaxu4(c, d));
        uint32_t a_is_alone = differ(a, b) & differ(a, c) & differ(a, d),
                 b_is_alone = differ(b, c) & differ(b, d);
        return choose(a_is_alone & ~(b_is_alone & differ(c, d)), choose(b_is_alone, c, b), a);
    }

    static __device__ __forceinline__ void halve(const TileJob &, const uint8_t *from, uint8_t *to,
                                                 unsigned bytes, unsigned rows) {
        unsigned runs = bytes / sizeof(uint2);
        for (unsigned index = threadIdx.x; index < rows * runs; index += TILE_THREADS) {
            const uint4 *above =
                reinterpret_cast<const uint4 *>(from) + index + index / runs * runs;
            uint4 upper = above[0], lower = above[runs];
            reinterpret_cast<uint2 *>(to)[index] = {filter({upper.x, upper.y}, {lower.x, lower.y}),
                                                    filter({upper.z, upper.w}, {lower.z, lower.w})};
        }
    }
};

// The other label masks are nearly all grey u16.
template <SampleType TYPE>
struct GreyLabels {
    static constexpr unsigned ROW_BYTES = tile_row_bytes(1);

    static __device__ __forceinline__ void halve(const TileJob &job, const uint8_t *from,
                                                 uint8_t *to, unsigned bytes, unsigned rows) {
        Shape format = {0, 0, 1, TYPE};
        if (job.filter == FILTER_NEAREST)
            halve_pixels(format, FILTER_NEAREST, from, to, bytes, rows);
        else if (job.filter == FILTER_MIN)
            halve_pixels(format, FILTER_MIN, from, to, bytes, rows);
        else if (job.filter == FILTER_MAX)
            halve_pixels(format, FILTER_MAX, from, to, bytes, rows);
        else
            halve_pixels(format, FILTER_MODE, from, to, bytes, rows);
    }
};

template <unsigned TILE_ROW_BYTES>
struct AnyFormat {
    static constexpr unsigned ROW_BYTES = TILE_ROW_BYTES;

    static __device__ __attribute__((noinline)) void
    halve(const TileJob &job, const uint8_t *from, uint8_t *to, unsigned bytes, unsigned rows) {
        halve_pixels(job.shape, job.filter, from, to, bytes, rows);
    }
};

// Each level lies in shared memory right after the one above it.
template <typename Halver, unsigned LEVEL>
__device__ __forceinline__ void descend(const TileJob &job, uint8_t *above, uint2 position) {
    constexpr unsigned ROW_BYTES = Halver::ROW_BYTES >> LEVEL, ROWS = TILE_ROWS >> LEVEL;
    uint8_t *tile = above + 4 * ROW_BYTES * ROWS;
    Halver::halve(job, above, tile, ROW_BYTES, ROWS);
    __syncthreads();
    copy_tile<CopyDirection::OUT, ROW_BYTES, ROWS>(tile, job.levels[LEVEL], position);
    if constexpr (LEVEL < TILE_LEVELS)
        if (LEVEL < job.depth)
            descend<Halver, LEVEL + 1>(job, tile, position);
}

template <typename Halver>
__device__ __forceinline__ void reduce_tiles(unsigned block_index, const TileJob &job) {
    uint8_t *tile = dynamic_shared<uint8_t>();
    uint2 position = {block_index % job.tiles_across, block_index / job.tiles_across};
    copy_tile<CopyDirection::IN, Halver::ROW_BYTES, TILE_ROWS>(tile, job.levels[0], position);
    finish_loads();
    __syncthreads();
    descend<Halver, 1>(job, tile, position);
}

using TileKernel = Kernel<Arguments<TileJob>>;

template <typename T>
TileKernel packed_box_kernel(size_t channels) {
    const TileKernel kernels[] = {
        kernel_of<reduce_tiles<PackedBox<T, 1>>>, kernel_of<reduce_tiles<PackedBox<T, 2>>>,
        kernel_of<reduce_tiles<PackedBox<T, 3>>>, kernel_of<reduce_tiles<PackedBox<T, 4>>>};
    return kernels[channels - 1];
}

constexpr TileKernel NO_TILE_KERNEL = {};

TileKernel plain_tile_kernel(Shape shape, Filter filter) {
    if (filter_averages(filter) && shape.type == SAMPLE_U16 && shape.channels == 8)
        return kernel_of<reduce_tiles<PackedBox<uint16_t, 8>>>;
    if (shape.channels > MAX_CHANNELS)
        return NO_TILE_KERNEL;
    if (filter_averages(filter) && shape.type == SAMPLE_U8)
        return packed_box_kernel<uint8_t>(shape.channels);
    if (filter_averages(filter) && shape.type == SAMPLE_U16)
        return packed_box_kernel<uint16_t>(shape.channels);
    if (filter_averages(filter) && shape.type == SAMPLE_F32)
        return packed_box_kernel<float>(shape.channels);
    if (shape.channels == 1 && shape.type == SAMPLE_U8)
        return filter == FILTER_NEAREST ? kernel_of<reduce_tiles<PackedLabels<FILTER_NEAREST>>>
               : filter == FILTER_MIN   ? kernel_of<reduce_tiles<PackedLabels<FILTER_MIN>>>
               : filter == FILTER_MAX   ? kernel_of<reduce_tiles<PackedLabels<FILTER_MAX>>>
                                        : kernel_of<reduce_tiles<PackedLabels<FILTER_MODE>>>;
    if (shape.channels == 1 && shape.type == SAMPLE_U16)
        return kernel_of<reduce_tiles<GreyLabels<SAMPLE_U16>>>;
    if (shape.channels == 3)
        return kernel_of<reduce_tiles<AnyFormat<tile_row_bytes(3)>>>;
    return kernel_of<reduce_tiles<AnyFormat<tile_row_bytes(1)>>>;
}

// The small levels keep few threads busy, so a multiprocessor needs all the blocks that it can
// hold.
template <typename T, unsigned CHANNELS>
constexpr TileKernel valid_box_kernel =
    kernel_of<reduce_tiles<PackedBox<T, CHANNELS, ValidMean<T>>>, TILE_THREADS,
              CHANNELS == 1 ? 8 : 0>;

// These are the formats that maps usually have.
TileKernel nodata_tile_kernel(Shape shape) {
    size_t bytes = sample_bytes(shape.type);
    if (shape.channels == 1)
        return bytes == 1   ? valid_box_kernel<uint8_t, 1>
               : bytes == 2 ? valid_box_kernel<uint16_t, 1>
                            : valid_box_kernel<float, 1>;
    return bytes == 1 && shape.channels == 3   ? valid_box_kernel<uint8_t, 3>
           : bytes == 2 && shape.channels == 4 ? valid_box_kernel<uint16_t, 4>
           : bytes == 2 && shape.channels == 8 ? valid_box_kernel<uint16_t, 8>
                                               : NO_TILE_KERNEL;
}

TileKernel tile_kernel(const Halving &step) {
    Shape shape = step.source.shape;
    if (is_plain_halving(&step))
        return plain_tile_kernel(shape, step.filter);
    if (skips_narrow_nodata(&step) && filter_averages(step.filter))
        return nodata_tile_kernel(shape);
    if (weighs_by_last_channel(&step) && shape.type == SAMPLE_U8 && shape.channels == 4)
        return step.alpha_weighted
                   ? kernel_of<reduce_tiles<PackedBox<uint32_t, 1, WeightedMean<false>>>>
                   : kernel_of<reduce_tiles<PackedBox<uint32_t, 1, WeightedMean<true>>>>;
    return NO_TILE_KERNEL;
}

// Fills as many of the levels after the first as it can, and returns their number, which may be 0.
// `step` is the first of the halvings.
size_t reduce_by_tiles(Executor *exec, const Image *levels, size_t count, const Halving &step) {
    TileKernel kernel = tile_kernel(step);
    size_t depth = count_block_levels(&step, min_size(count - 1, TILE_LEVELS));
    if (!kernel.launch_one || depth == 0)
        return 0;
    Shape shape = levels->shape;
    size_t tile_bytes = tile_row_bytes(shape.channels);
    TileJob job = {{},
                   static_cast<unsigned>(depth),
                   static_cast<unsigned>(divide_up(row_bytes(shape), tile_bytes)),
                   shape,
                   step.filter,
                   skips_narrow_nodata(&step) ? narrow_nodata(step.roles.skipped, shape.type)
                                              : NarrowNoData{}};
    for (size_t i = 0; i <= depth; i++)
        job.levels[i] = {levels[i].data, levels[i].pitch, row_bytes(levels[i].shape),
                         levels[i].shape.height, image_is_aligned(&levels[i], CHUNK_BYTES)};
    Grid grid = {job.tiles_across * divide_up(shape.height, TILE_ROWS), TILE_THREADS,
                 tile_bytes * TILE_ROWS * 4 / 3};
    launch(exec, kernel, grid, job);
    return depth;
}

} // namespace
