// Global memory is read and written 16 bytes at a time whatever the pixel size: a thread loads a
// span, the fewest such chunks that hold whole pixels, and rearranges its bytes in registers. The
// pixels that are left over at the edges, and all pixels of an unaligned image, move byte by byte.
#include "gpu/packs.cuh"

extern "C" {
#include "kernels/channel_limit.h"
#include "kernels/reorientation.h"
#include "kernels/transpose.h"
}

namespace {

template <unsigned PIXEL_BYTES>
struct PixelRun {
    static constexpr unsigned BYTES =
        (PIXEL_BYTES % 3 ? 1 : 3) * (PIXEL_BYTES == 32 ? 2 : 1) * CHUNK_BYTES;
    static constexpr unsigned CHUNKS = BYTES / CHUNK_BYTES, WORDS = BYTES / 4;
    static constexpr unsigned PIXELS = BYTES / PIXEL_BYTES;
};

// How a grid covers the image.
struct Tiling {
    unsigned across, down;
    bool is_aligned;
};

__device__ __forceinline__ void load_chunk(uint32_t *words, const uint8_t *from) {
    uint4 chunk = __ldg(reinterpret_cast<const uint4 *>(from));
    words[0] = chunk.x, words[1] = chunk.y, words[2] = chunk.z, words[3] = chunk.w;
}

// Byte i of the result is byte position(i) of `words`. The positions must be constants once loops
// are unrolled.
template <typename Position>
__device__ __forceinline__ uint32_t gather_word(const uint32_t *words, Position position) {
    unsigned a = position(0), b = position(1), c = position(2), d = position(3);
    if (a % 4 == 0 && b == a + 1 && c == a + 2 && d == a + 3)
        return words[a / 4];
    uint32_t low = __byte_perm(words[a / 4], words[b / 4], a % 4 | (b % 4 + 4) << 4);
    uint32_t high = __byte_perm(words[c / 4], words[d / 4], c % 4 | (d % 4 + 4) << 4);
    return __byte_perm(low, high, 0x5410);
}

// WIDTH x HEIGHT source pixels, which shared memory holds already transposed.
template <unsigned PIXEL_BYTES_, unsigned WIDTH_, unsigned HEIGHT_, unsigned THREADS_>
struct Tile {
    static constexpr unsigned PIXEL_BYTES = PIXEL_BYTES_, WIDTH = WIDTH_, HEIGHT = HEIGHT_;
    static constexpr unsigned THREADS = THREADS_;
    using Source = PixelRun<PIXEL_BYTES>;
    static constexpr unsigned SPANS = WIDTH / Source::PIXELS, LINE_BYTES = HEIGHT * PIXEL_BYTES;
    static constexpr unsigned BYTES = WIDTH * LINE_BYTES + SPANS * CHUNK_BYTES;
    // A thread takes the same span from this many rows, so that a column of its pixels fills whole
    // words.
    static constexpr unsigned STACK_ROWS = PIXEL_BYTES % 2 ? 4 : PIXEL_BYTES % 4 ? 2 : 1;
    static constexpr unsigned ROWS_PER_PASS = THREADS / SPANS * STACK_ROWS;
    static constexpr unsigned PASSES = HEIGHT / ROWS_PER_PASS;
    // This number of blocks leaves each thread enough registers to have all of its loads in flight
    // at once.
    static constexpr unsigned RESIDENT_BLOCKS = PIXEL_BYTES == 3 ? 3 : 4;
    static_assert(THREADS % SPANS == 0 && HEIGHT % ROWS_PER_PASS == 0);
    static_assert(LINE_BYTES % CHUNK_BYTES == 0 && WIDTH * LINE_BYTES / CHUNK_BYTES % THREADS == 0);

    // Returns the offset at which source column `x` starts. Each span's lines are shifted by one
    // more chunk, which puts them on other banks.
    static __device__ __forceinline__ unsigned line(unsigned x) {
        return x * LINE_BYTES + x / Source::PIXELS * CHUNK_BYTES;
    }
};

// Rows past `height` repeat the last one, which keeps the loads free of branches.
template <typename T>
__device__ __forceinline__ void load_spans(uint8_t *tile, RowCursor source, unsigned span,
                                           unsigned height) {
    using S = typename T::Source;
    constexpr unsigned P = T::PIXEL_BYTES;
    unsigned top = threadIdx.x / T::SPANS * T::STACK_ROWS;
    uint32_t stacks[T::PASSES][T::STACK_ROWS * S::WORDS];
#pragma unroll
    for (unsigned i = 0; i < T::PASSES * T::STACK_ROWS; i++) {
        unsigned pass = i / T::STACK_ROWS, row = i % T::STACK_ROWS;
        const uint8_t *from = row_at(source, min(top + pass * T::ROWS_PER_PASS + row, height - 1));
#pragma unroll
        for (unsigned chunk = 0; chunk < S::CHUNKS; chunk++)
            load_chunk(&stacks[pass][row * S::WORDS + chunk * 4],
                       from + span * S::BYTES + chunk * CHUNK_BYTES);
    }
    uint8_t *corner = tile + T::line(span * S::PIXELS) + top * P;
#pragma unroll
    for (unsigned i = 0; i < T::PASSES * S::PIXELS; i++) {
        unsigned pass = i / S::PIXELS, x = i % S::PIXELS;
        auto *to =
            reinterpret_cast<uint32_t *>(corner + x * T::LINE_BYTES + pass * T::ROWS_PER_PASS * P);
#pragma unroll
        for (unsigned word = 0; word < T::STACK_ROWS * P / 4; word++)
            to[word] = gather_word(stacks[pass], [=](unsigned k) {
                unsigned byte = word * 4 + k;
                return byte / P * S::BYTES + x * P + byte % P;
            });
    }
}

template <typename T>
__device__ __forceinline__ void load_tile(uint8_t *tile, RowCursor source, unsigned width,
                                          unsigned height, bool is_aligned) {
    constexpr unsigned P = T::PIXEL_BYTES;
    unsigned spans = is_aligned ? width / T::Source::PIXELS : 0;
    if (threadIdx.x % T::SPANS < spans)
        load_spans<T>(tile, source, threadIdx.x % T::SPANS, height);
    unsigned done = spans * T::Source::BYTES, rest = width * P - done;
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < rest * height; i += T::THREADS) {
        unsigned y = i / rest, byte = done + i % rest;
        tile[T::line(byte / P) + y * P + byte % P] = __ldg(row_at(source, y) + byte);
    }
}

template <typename T>
__device__ __forceinline__ void store_tile(const uint8_t *tile, RowCursor target, unsigned lines,
                                           unsigned line_bytes, bool is_aligned) {
    constexpr unsigned CHUNKS = T::LINE_BYTES / CHUNK_BYTES;
    unsigned done = is_aligned ? line_bytes / CHUNK_BYTES * CHUNK_BYTES : 0;
#pragma unroll
    for (unsigned first = 0; first < T::WIDTH * CHUNKS; first += T::THREADS) {
        unsigned y = (first + threadIdx.x) / CHUNKS;
        unsigned byte = (first + threadIdx.x) % CHUNKS * CHUNK_BYTES;
        if (y < lines && byte < done)
            *reinterpret_cast<uint4 *>(row_at(target, y) + byte) =
                *reinterpret_cast<const uint4 *>(tile + T::line(y) + byte);
    }
    unsigned rest = line_bytes - done;
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < rest * lines; i += T::THREADS) {
        unsigned y = i / rest, byte = done + i % rest;
        row_at(target, y)[byte] = tile[T::line(y) + byte];
    }
}

template <typename T>
__device__ __forceinline__ void transpose_tiles(unsigned block_index, const Reorientation &job,
                                                const Tiling &tiling) {
    // Tiles are numbered along the target's rows. Source order and diagonal order both measured
    // slower.
    unsigned column = block_index / tiling.down, row = block_index % tiling.down;
    size_t left = size_t{column} * T::WIDTH, top = size_t{row} * T::HEIGHT;
    auto width = static_cast<unsigned>(min_size(job.width - left, T::WIDTH));
    auto height = static_cast<unsigned>(min_size(job.height - top, T::HEIGHT));
    uint8_t *tile = dynamic_shared<uint8_t>();
    load_tile<T>(tile, rows_from(job.source, left * T::PIXEL_BYTES, top), width, height,
                 tiling.is_aligned);
    __syncthreads();
    store_tile<T>(tile, rows_from(job.target, top * T::PIXEL_BYTES, left), width,
                  height * T::PIXEL_BYTES, tiling.is_aligned);
}

// A warp takes 32 spans from each of a few rows of the target.
template <unsigned PIXEL_BYTES_, bool MIRRORS_>
struct RowBand {
    static constexpr unsigned PIXEL_BYTES = PIXEL_BYTES_;
    static constexpr bool MIRRORS = MIRRORS_;
    using Target = PixelRun<PIXEL_BYTES>;
    static constexpr unsigned WARPS = 4, WARP_ROWS = 2, THREADS = WARPS * WARP_LANES;
    static constexpr unsigned WIDTH = WARP_LANES * Target::PIXELS, HEIGHT = WARPS * WARP_ROWS;
    static constexpr unsigned BYTES = Target::CHUNKS > 1 ? THREADS *Target::BYTES : 0;
};

// Drops the first `bytes`, fewer than a chunk, without indexing registers by a variable.
template <unsigned COUNT>
__device__ __forceinline__ void shift_down(uint32_t (&words)[COUNT], unsigned bytes) {
#pragma unroll
    for (unsigned step = 2; step > 0; step--)
#pragma unroll
        for (unsigned i = 0; i + step < COUNT; i++)
            words[i] = bytes & step * 4 ? words[i + step] : words[i];
#pragma unroll
    for (unsigned i = 0; i + 1 < COUNT; i++)
        words[i] = __funnelshift_r(words[i], words[i + 1], bytes % 4 * 8);
}

// Stores the spans of lanes `first` up to `end`. Spans of several chunks are exchanged through
// shared memory, so that each store of the warp is one run of bytes.
template <typename T>
__device__ __forceinline__ void store_spans(uint8_t *to, const uint32_t *words, unsigned first,
                                            unsigned end) {
    using S = typename T::Target;
    constexpr unsigned P = T::PIXEL_BYTES;
    unsigned lane = threadIdx.x % WARP_LANES;
    uint4 *exchange = dynamic_shared<uint4>() + (threadIdx.x - lane) * S::CHUNKS;
    auto word = [=](unsigned index) {
        return gather_word(words, [=](unsigned k) {
            unsigned byte = index * 4 + k;
            return T::MIRRORS ? (S::PIXELS - 1 - byte / P) * P + byte % P : byte;
        });
    };
    auto chunk = [=](unsigned i) {
        return make_uint4(word(4 * i), word(4 * i + 1), word(4 * i + 2), word(4 * i + 3));
    };
    if constexpr (S::CHUNKS > 1) {
        __syncwarp();
#pragma unroll
        for (unsigned i = 0; i < S::CHUNKS; i++)
            exchange[lane * S::CHUNKS + i] = chunk(i);
        __syncwarp();
    }
#pragma unroll
    for (unsigned i = 0; i < S::CHUNKS; i++) {
        unsigned position = i * WARP_LANES + lane;
        if (position >= first * S::CHUNKS && position < end * S::CHUNKS)
            reinterpret_cast<uint4 *>(to)[position] = S::CHUNKS > 1 ? exchange[position] : chunk(0);
    }
}

template <typename T>
__device__ __forceinline__ void move_strips(unsigned block_index, Reorientation job,
                                            const Tiling &tiling) {
    using S = typename T::Target;
    constexpr unsigned P = T::PIXEL_BYTES;
    job.move = T::MIRRORS ? MOVE_MIRROR : MOVE_COPY;
    job.pixel_bytes = P;
    unsigned lane = threadIdx.x % WARP_LANES;
    size_t left = size_t{block_index % tiling.across} * T::WIDTH;
    size_t top =
        size_t{block_index / tiling.across} * T::HEIGHT + threadIdx.x / WARP_LANES * T::WARP_ROWS;
    auto width = static_cast<unsigned>(min_size(job.width - left, T::WIDTH));

    // A mirrored span starts `skew` bytes into a source chunk and so needs one chunk more, which
    // for the target's first span would reach past the row.
    unsigned skew = T::MIRRORS ? job.width * P % CHUNK_BYTES : 0;
    unsigned end = tiling.is_aligned ? width / S::PIXELS : 0;
    unsigned first = min(skew && left == 0 ? 1u : 0u, end);
    uint32_t spans[T::WARP_ROWS][S::WORDS + 4] = {};
    if (lane >= first && lane < end) {
        size_t x = left + lane * S::PIXELS + (T::MIRRORS ? S::PIXELS - 1 : 0);
#pragma unroll
        for (unsigned row = 0; row < T::WARP_ROWS; row++) {
            const uint8_t *from = source_pixel(&job, x, min_size(top + row, job.height - 1)) - skew;
#pragma unroll
            for (unsigned chunk = 0; chunk <= S::CHUNKS; chunk++)
                if (chunk < S::CHUNKS || skew)
                    load_chunk(&spans[row][chunk * 4], from + chunk * CHUNK_BYTES);
        }
    }
#pragma unroll
    for (unsigned row = 0; row < T::WARP_ROWS; row++) {
        if (top + row >= job.height)
            return;
        uint8_t *to = row_at(job.target, top + row) + left * P;
        shift_down(spans[row], skew);
        store_spans<T>(to, spans[row], first, end);
        unsigned done = (end - first) * S::BYTES;
#pragma unroll 1
        for (unsigned i = lane; i < width * P - done; i += WARP_LANES) {
            unsigned byte = i < first * S::BYTES ? i : i + done;
            to[byte] = source_pixel(&job, left + byte / P, top + row)[byte % P];
        }
    }
}

template <typename T>
void cover(Executor *exec, Kernel<Arguments<Reorientation, Tiling>> kernel,
           const Reorientation &job, bool is_aligned) {
    size_t across = divide_up(job.width, T::WIDTH), down = divide_up(job.height, T::HEIGHT);
    launch(exec, kernel, {across * down, T::THREADS, T::BYTES}, job,
           Tiling{static_cast<unsigned>(across), static_cast<unsigned>(down), is_aligned});
}

template <unsigned P>
void move_pixels(Executor *exec, const Reorientation &job, bool is_aligned) {
    // These tile sizes were the fastest of those measured. They have rows of 256 to 768 bytes, and
    // 8 to 48 KiB in all.
    constexpr unsigned WIDTH = P == 1 || P == 3 ? 256
                               : P == 2         ? 128
                               : P <= 6         ? 64
                               : P <= 16        ? 32
                                                : 16;
    using Transposed = Tile<P, WIDTH, P <= 6 ? 64 : 32, 256>;
    using Mirrored = RowBand<P, true>;
    if (job.move == MOVE_TRANSPOSE)
        cover<Transposed>(exec,
                          kernel_of<transpose_tiles<Transposed>, Transposed::THREADS,
                                    Transposed::RESIDENT_BLOCKS>,
                          job, is_aligned);
    else
        cover<Mirrored>(exec, kernel_of<move_strips<Mirrored>, Mirrored::THREADS>, job, is_aligned);
}

void orient(Executor *exec, const Image *source, const Image *target, Orientation orientation) {
    if (!has_few_channels(exec, source->shape))
        return;
    Reorientation job = reorientation_of(source, target, orientation);
    bool is_aligned =
        image_is_aligned(source, CHUNK_BYTES) && image_is_aligned(target, CHUNK_BYTES);
    if (job.move == MOVE_COPY) {
        using Copied = RowBand<1, false>;
        job.width *= job.pixel_bytes;
        return cover<Copied>(exec, kernel_of<move_strips<Copied>, Copied::THREADS>, job,
                             is_aligned);
    }
#define MOVE_IF_CHOSEN(bytes)                                                                      \
    if (job.pixel_bytes == (bytes))                                                                \
        move_pixels<bytes>(exec, job, is_aligned);
    FOR_EACH_PIXEL_SIZE(MOVE_IF_CHOSEN)
#undef MOVE_IF_CHOSEN
}

} // namespace

const TransposeKernels transpose_gpu = {orient};
