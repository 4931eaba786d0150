// Running minima and maxima of one-byte samples, four to a word. Bits of the samples are flipped so
// that every scan becomes a maximum, whose identity is 0. A pixel is a word with channel c in byte
// c.
#pragma once

#include "gpu/columns.cuh"
#include "gpu/scan_chunk.cuh"

extern "C" {
#include "kernels/scan_terms.h"
}

namespace {

// Recent GPUs take the maximum of 16-bit halves in one instruction, but not the maximum of bytes.
// So each byte is put in the high byte of a half. The low byte is junk, but it cannot change which
// high byte wins.
struct SpreadPixel {
    uint32_t odd, even;

    __device__ __forceinline__ explicit SpreadPixel(uint32_t pixel) : odd(pixel), even(pixel << 8) {
    }

    __device__ __forceinline__ SpreadPixel operator|(SpreadPixel other) const {
        other.odd = __vmaxu2(odd, other.odd);
        other.even = __vmaxu2(even, other.even);
        return other;
    }

    __device__ __forceinline__ uint32_t packed() const {
        return __byte_perm(even, odd, 0x7351);
    }
};

__device__ __forceinline__ uint32_t greater_bytes(uint32_t a, uint32_t b) {
    return (SpreadPixel(a) | SpreadPixel(b)).packed();
}

struct GreaterBytes {
    __device__ __forceinline__ uint32_t operator()(uint32_t a, uint32_t b) const {
        return greater_bytes(a, b);
    }
};

__device__ __forceinline__ Chunk greater_chunk(Chunk a, const Chunk &b) {
#pragma unroll
    for (unsigned i = 0; i < CHUNK_WORDS; i++)
        a.at[i] = greater_bytes(a.at[i], b.at[i]);
    return a;
}

// An image whose rows are aligned to a chunk.
struct ByteRows {
    uint8_t *data;
    size_t pitch;
    unsigned row_bytes, rows, chunks;
    uint32_t flip;

    ByteRows(const Image &image, uint8_t flip)
        : data(image.data), pitch(image.pitch), row_bytes(unsigned(::row_bytes(image.shape))),
          rows(unsigned(image.shape.height)), chunks(unsigned(divide_up(row_bytes, CHUNK_BYTES))),
          flip(flip * 0x01010101u) {
    }

    __device__ __forceinline__ Chunk flipped(const Chunk &chunk) const {
        return {{chunk.at[0] ^ flip, chunk.at[1] ^ flip, chunk.at[2] ^ flip, chunk.at[3] ^ flip}};
    }

    // Loads a chunk without flipping it, so that no load waits for the one before. A chunk outside
    // the image becomes 0 when it is flipped, but a row's last chunk may end in padding.
    __device__ __forceinline__ Chunk load(unsigned x, unsigned y) const {
        Chunk chunk = {{flip, flip, flip, flip}};
        const uint8_t *from = data + y * pitch + x * CHUNK_BYTES;
        if (y < rows && x < (y + 1 == rows ? row_bytes / CHUNK_BYTES : chunks))
            chunk = *reinterpret_cast<const Chunk *>(from);
        else if (y + 1 == rows && x < chunks)
            load_bytes(chunk, from, row_bytes % CHUNK_BYTES);
        return chunk;
    }

    __device__ __forceinline__ Chunk without_padding(Chunk chunk, unsigned x) const {
#pragma unroll
        for (unsigned i = 0; i < CHUNK_WORDS && x + 1 == chunks; i++) {
            unsigned bytes = row_bytes - min(row_bytes, x * CHUNK_BYTES + 4 * i);
            chunk.at[i] &= bytes >= 4 ? UINT32_MAX : (1u << 8 * bytes) - 1;
        }
        return chunk;
    }

    __device__ __forceinline__ void store(unsigned x, unsigned y, const Chunk &chunk) const {
        uint8_t *to = data + y * pitch + x * CHUNK_BYTES;
        if (y < rows && x < row_bytes / CHUNK_BYTES)
            *reinterpret_cast<Chunk *>(to) = flipped(chunk);
        else if (y < rows && x < chunks)
            store_start(to, flipped(chunk), row_bytes % CHUNK_BYTES);
    }
};

// Chunk `x` of a row. With three channels it starts at channel x % 3.
template <unsigned CHANNELS>
struct PixelChunk {
    Chunk chunk;
    unsigned x;

    static __device__ __forceinline__ uint32_t rotated(uint32_t pixel, unsigned by) {
        return CHANNELS == 3 ? __byte_perm(pixel, 0,
                                           by == 1   ? 0x3021
                                           : by == 2 ? 0x3102
                                                     : 0x3210)
                             : pixel;
    }

    __device__ __forceinline__ uint32_t total() const {
        const uint32_t *at = chunk.at;
        if (CHANNELS == 3) {
            // Take the maximum of the pixels at bytes 0, 3, 6, 9 and 12, and of the sample at byte
            // 15.
            SpreadPixel greatest =
                SpreadPixel(at[0]) | SpreadPixel(__byte_perm(at[0], at[1], 0x543)) |
                SpreadPixel(__byte_perm(at[1], at[2], 0x432)) | SpreadPixel(at[2] >> 8) |
                SpreadPixel(at[3]) | SpreadPixel(at[3] >> 24);
            return rotated(greatest.packed() & 0xffffff, 3 - x % 3);
        }
        SpreadPixel greatest =
            SpreadPixel(at[0]) | SpreadPixel(at[1]) | SpreadPixel(at[2]) | SpreadPixel(at[3]);
        if (CHANNELS == 4)
            return greatest.packed();
        uint32_t pixel = greatest.packed();
        pixel = greater_bytes(pixel, pixel >> 16);
        return CHANNELS == 2 ? pixel & 0xffff : max(pixel & 0xff, pixel >> 8 & 0xff);
    }

    __device__ __forceinline__ Chunk scanned(uint32_t before) const {
        if (CHANNELS == 4) {
            Chunk result;
            SpreadPixel running(before);
#pragma unroll
            for (unsigned i = 0; i < CHUNK_WORDS; i++)
                result.at[i] = (running = running | SpreadPixel(chunk.at[i])).packed();
            return result;
        }
        uint32_t values[CHUNK_BYTES];
        before = rotated(before, x % 3);
#pragma unroll
        for (unsigned i = 0; i < CHUNK_BYTES; i++)
            values[i] = max(i < CHANNELS ? __byte_perm(before, 0, 0x4440 + i)
                                         : values[(i - CHANNELS) % CHUNK_BYTES],
                            __byte_perm(chunk.at[i / 4], 0, 0x4440 + i % 4));
        return pack_samples<1>(values);
    }

    // Scans a warp in which each lane holds one chunk. Returns the maximum of all that precedes
    // this lane's chunk, and adds the whole warp's chunks to `carry`.
    __device__ __forceinline__ uint32_t scan_warp(uint32_t &carry) const {
        uint32_t through = total();
        // A lane with no lane `step` before it gets its own value back, which changes no maximum.
#pragma unroll
        for (unsigned step = 1; step < WARP_LANES; step *= 2) {
            uint32_t earlier = __shfl_up_sync(ALL_LANES, through, step);
            through = CHANNELS == 1 ? max(through, earlier) : greater_bytes(through, earlier);
        }
        through = greater_bytes(through, carry);
        uint32_t earlier = __shfl_up_sync(ALL_LANES, through, 1),
                 before = threadIdx.x % WARP_LANES ? earlier : carry;
        carry = warp_total(through);
        return before;
    }
};

constexpr unsigned BAND_THREADS = 64, ROWS_OF_X = 2, ROWS_OF_XY = 8;

// A warp walks along a band of rows. With BOTH_AXES, `above` has a row for each band, which holds
// the maxima of the columns down to that band's end.
template <unsigned CHANNELS, bool BOTH_AXES>
__device__ __forceinline__ void scan_band(unsigned block_index, const ByteRows &source,
                                          const ByteRows &target, const ByteRows &above) {
    constexpr unsigned ROWS = BOTH_AXES ? ROWS_OF_XY : ROWS_OF_X;
    unsigned band = (block_index * BAND_THREADS + threadIdx.x) / WARP_LANES, top = band * ROWS;
    uint32_t carries[ROWS] = {};
    Chunk ahead[ROWS], columns_ahead = {};
    auto load_ahead = [&](unsigned x) {
        if (BOTH_AXES)
            columns_ahead = above.load(x, band - 1);
#pragma unroll
        for (unsigned y = 0; y < ROWS; y++)
            ahead[y] = source.load(x, top + y);
    };
    unsigned lane = threadIdx.x % WARP_LANES;
    load_ahead(lane);
    for (unsigned x = lane; x - lane < source.chunks && top < source.rows; x += WARP_LANES) {
        Chunk rows[ROWS], columns = columns_ahead;
#pragma unroll
        for (unsigned y = 0; y < ROWS; y++)
            rows[y] = columns = BOTH_AXES ? greater_chunk(columns, source.flipped(ahead[y]))
                                          : source.flipped(ahead[y]);
        load_ahead(x + WARP_LANES);
#pragma unroll
        for (unsigned y = 0; y < ROWS; y++) {
            PixelChunk<CHANNELS> own = {rows[y], x};
            target.store(x, top + y, own.scanned(own.scan_warp(carries[y])));
        }
    }
}

__device__ __forceinline__ void total_bands(unsigned block_index, const ColumnGrid<1> &grid,
                                            const ByteRows &source, const ByteRows &totals) {
    Column column = grid.mine(block_index);
    Chunk rows[ROWS_OF_XY], total = {};
#pragma unroll
    for (unsigned y = 0; y < ROWS_OF_XY; y++)
        rows[y] = source.load(unsigned(column.x), unsigned(column.y) * ROWS_OF_XY + y);
#pragma unroll
    for (unsigned y = 0; y < ROWS_OF_XY; y++)
        total = greater_chunk(total, source.flipped(rows[y]));
    totals.store(unsigned(column.x), unsigned(column.y), total);
}

constexpr unsigned STRIP_CHUNKS = 8, STRIP_LAYERS = 64, LAYER_ROWS = 8;

// A block walks down a strip, in layers of threads that each take a few rows.
__device__ __forceinline__ void scan_strip(unsigned block_index, const ByteRows &source,
                                           const ByteRows &target) {
    constexpr unsigned WORDS = STRIP_CHUNKS * CHUNK_WORDS;
    static_assert(WORDS == WARP_LANES);
    __shared__ Chunk totals[STRIP_LAYERS * STRIP_CHUNKS], befores[STRIP_LAYERS * STRIP_CHUNKS];
    unsigned x = block_index * STRIP_CHUNKS + threadIdx.x % STRIP_CHUNKS,
             first = threadIdx.x / STRIP_CHUNKS * LAYER_ROWS;
    // Each lane of the first warp keeps the running maximum of one word of the strip.
    uint32_t running = 0;
    Chunk ahead[LAYER_ROWS], rows[LAYER_ROWS];
#pragma unroll
    for (unsigned y = 0; y < LAYER_ROWS; y++)
        ahead[y] = source.load(x, first + y);
    for (unsigned top = first; top - first < source.rows; top += STRIP_LAYERS * LAYER_ROWS) {
        Chunk total = {};
#pragma unroll
        for (unsigned y = 0; y < LAYER_ROWS; y++)
            rows[y] = total = greater_chunk(total, source.flipped(ahead[y]));
#pragma unroll
        for (unsigned y = 0; y < LAYER_ROWS; y++)
            ahead[y] = source.load(x, top + STRIP_LAYERS * LAYER_ROWS + y);
        totals[threadIdx.x] = total;
        __syncthreads();
        if (threadIdx.x < WORDS) {
#pragma unroll 16
            for (unsigned i = threadIdx.x; i < STRIP_LAYERS * WORDS; i += WORDS) {
                befores[i / CHUNK_WORDS].at[i % CHUNK_WORDS] = running;
                running = greater_bytes(running, totals[i / CHUNK_WORDS].at[i % CHUNK_WORDS]);
            }
        }
        __syncthreads();
        Chunk before = befores[threadIdx.x];
#pragma unroll
        for (unsigned y = 0; y < LAYER_ROWS; y++)
            target.store(x, top + y, greater_chunk(before, rows[y]));
    }
}

constexpr unsigned FLAT_THREADS = 256, FLAT_CHUNKS = 4, BLOCKS_AHEAD = 512;
constexpr uint64_t HAS_OWN_TOTAL = uint64_t{1} << 32, HAS_ALL_BEFORE = uint64_t{1} << 33;

// A block takes a run of chunks in reading order, and posts its total. It then looks back at the
// posts of earlier blocks until it meets one that includes all before it.
template <unsigned CHANNELS>
__device__ __forceinline__ void scan_run(unsigned block_index, const ByteRows &source,
                                         const ByteRows &target, volatile uint64_t *posts) {
    __shared__ uint32_t warp_totals[FLAT_THREADS / WARP_LANES];
    unsigned lane = threadIdx.x % WARP_LANES,
             first = (block_index * FLAT_THREADS + threadIdx.x - lane) * FLAT_CHUNKS + lane;
    auto for_own_chunks = [&](auto body) {
        unsigned x = first % source.chunks, y = first / source.chunks;
#pragma unroll
        for (unsigned i = 0; i < FLAT_CHUNKS; i++) {
            body(i, x, y);
            x += WARP_LANES;
            if (x >= source.chunks)
                x -= source.chunks, y++;
        }
    };
    // A slow load would hold up every later block, so each block prefetches for a block that has
    // yet to start.
    unsigned later = ((block_index + BLOCKS_AHEAD) * FLAT_THREADS + threadIdx.x) * FLAT_CHUNKS;
    if (later / source.chunks < source.rows)
        prefetch(source.data + later / source.chunks * source.pitch +
                 later % source.chunks * CHUNK_BYTES);
    Chunk chunks[FLAT_CHUNKS];
    uint32_t befores[FLAT_CHUNKS], carry = 0;
    for_own_chunks([&](unsigned i, unsigned x, unsigned y) { chunks[i] = source.load(x, y); });
    for_own_chunks([&](unsigned i, unsigned x, unsigned) {
        befores[i] =
            PixelChunk<CHANNELS>{chunks[i] = source.without_padding(source.flipped(chunks[i]), x),
                                 x}
                .scan_warp(carry);
    });
    Prefix<uint32_t> run = scan_across_warps(carry, GreaterBytes{}, 0u, warp_totals);
    if (threadIdx.x == 0)
        posts[block_index] = HAS_OWN_TOTAL | run.total;
    uint32_t earlier = 0;
    for (unsigned back = threadIdx.x + 1;; back += FLAT_THREADS) {
        uint64_t post = back > block_index ? HAS_ALL_BEFORE : 0;
        while (!post)
            post = posts[block_index - back];
        earlier = greater_bytes(earlier, uint32_t(post));
        if (__syncthreads_or(post >= HAS_ALL_BEFORE))
            break;
    }
    earlier = block_scan(earlier, GreaterBytes{}, 0u, warp_totals).total;
    if (threadIdx.x == 0)
        posts[block_index] = HAS_ALL_BEFORE | greater_bytes(earlier, run.total);
    earlier = greater_bytes(earlier, run.before);
    for_own_chunks([&](unsigned i, unsigned x, unsigned y) {
        target.store(
            x, y, PixelChunk<CHANNELS>{chunks[i], x}.scanned(greater_bytes(earlier, befores[i])));
    });
}

void scan_bytes_down(Executor *exec, const ByteRows &source, const ByteRows &target) {
    constexpr unsigned THREADS = STRIP_CHUNKS * STRIP_LAYERS;
    launch(exec, kernel_of<scan_strip, THREADS>, {divide_up(source.chunks, STRIP_CHUNKS), THREADS},
           source, target);
}

template <unsigned CHANNELS>
void scan_bytes_along(Executor *exec, const ByteRows &source, const ByteRows &target,
                      ScanAxis axis) {
    auto grid_of_bands = [&](size_t rows) {
        return Grid{divide_up(source.rows, rows * BAND_THREADS / WARP_LANES), BAND_THREADS};
    };
    if (axis == AXIS_X) {
        launch(exec, kernel_of<scan_band<CHANNELS, false>, BAND_THREADS>, grid_of_bands(ROWS_OF_X),
               source, target, source);
    } else if (axis == AXIS_XY) {
        ByteRows totals(exec_alloc_image(exec, {size_t{source.chunks} * CHUNK_BYTES,
                                                divide_up(source.rows, ROWS_OF_XY), 1, SAMPLE_U8}),
                        0);
        ColumnGrid<1> columns(totals.chunks, totals.rows);
        launch(exec, kernel_of<total_bands>, columns.grid(), columns, source, totals);
        scan_bytes_down(exec, totals, totals);
        launch(exec, kernel_of<scan_band<CHANNELS, true>, BAND_THREADS>, grid_of_bands(ROWS_OF_XY),
               source, target, totals);
    } else {
        size_t blocks = divide_up(size_t{source.chunks} * source.rows, FLAT_THREADS * FLAT_CHUNKS);
        auto *posts = static_cast<uint64_t *>(exec_alloc(exec, blocks * sizeof(uint64_t)));
        exec_set_bytes(exec, posts, 0, blocks * sizeof *posts);
        launch(exec, kernel_of<scan_run<CHANNELS>, FLAT_THREADS, 6>, {blocks, FLAT_THREADS}, source,
               target, posts);
    }
}

// Returns false, without scanning, for other kinds of scan and for images that are too narrow, too
// large or not aligned.
bool scan_byte_extremes(Executor *exec, const Image &source, const Image &target, ScanAxis axis,
                        const ScanCoding &coding) {
    Shape shape = source.shape;
    if (!accumulates_keys(coding.accumulator) || sample_bytes(shape.type) != 1 ||
        row_bytes(shape) < WARP_LANES * CHUNK_BYTES || row_bytes(shape) > INT32_MAX ||
        packed_bytes(shape) / CHUNK_BYTES > INT32_MAX || !image_is_aligned(&source, CHUNK_BYTES) ||
        !image_is_aligned(&target, CHUNK_BYTES))
        return false;
    ByteRows from(source, uint8_t(coding.flip)), to(target, uint8_t(coding.flip));
    if (axis == AXIS_Y)
        scan_bytes_down(exec, from, to);
    else
        with_constant<1, 2, 3, 4>(shape.channels, [&](auto channels) {
            scan_bytes_along<decltype(channels)::value>(exec, from, to, axis);
        });
    return true;
}

} // namespace
