// A thread block filters one strip of an image into shared memory. Each thread handles four bytes
// at a time.
#pragma once

#include "codec/png/predictors.cuh"
#include "gpu/block_scan.cuh"

extern "C" {
#include "codec/png/encode.h"
}

// This bounds the list of row filters. Rows that are too short for a probe all take the same
// filter, and need no list.
constexpr unsigned MAX_PROBED_ROWS = PNG_STRIP_BYTES / PNG_PROBE_BYTES;

// This says where a strip lies in its image. Column 0 is the filter byte, so column 1 is a row's
// first byte.
struct StripPosition {
    size_t first_row, first_column;
    unsigned size;
    unsigned head;   // the strip's bytes in its first row
    unsigned stride; // the bytes in each further row, limited to the strip's size
    bool is_bare;    // column 0 is left out
    PngFilter bare_filter;

    __device__ StripPosition(Shape shape, bool is_bare, PngFilter bare_filter, size_t index)
        : size(png_strip_bytes(shape, is_bare, index)), is_bare(is_bare), bare_filter(bare_filter) {
        size_t columns = row_bytes(shape) + !is_bare;
        first_row = index * PNG_STRIP_BYTES / columns;
        first_column = index * PNG_STRIP_BYTES - first_row * columns;
        head = static_cast<unsigned>(min_size(columns - first_column, size));
        stride = static_cast<unsigned>(min_size(columns, size));
    }

    __device__ unsigned row_at(unsigned at) const {
        return (at + stride - head) / stride;
    }

    __device__ size_t column_at(unsigned at, unsigned row) const {
        return (row ? at - head - (row - 1) * stride : first_column + at) + is_bare;
    }
};

// Loads four bytes from any address, in the stream's byte order. It reads the two aligned words
// around them.
__device__ __forceinline__ unsigned load_word(const uint8_t *bytes, unsigned swap) {
    unsigned offset = reinterpret_cast<uintptr_t>(bytes) % 4;
    const unsigned *words = reinterpret_cast<const unsigned *>(bytes - offset);
    return __byte_perm(__ldg(words), __ldg(words + 1), (0x3210 + 0x1111 * offset) ^ 0x1111 * swap);
}

constexpr unsigned LOAD_WORD_REACH = 8;

__device__ __forceinline__ bool is_inner_word(PngRow row, size_t x, size_t width) {
    return x >= row.pixel_bytes && x + LOAD_WORD_REACH <= width;
}

__device__ __forceinline__ WordNeighbours load_inner_neighbours(PngRow row, size_t x) {
    unsigned swap = static_cast<unsigned>(row.swap);
    size_t left = x - row.pixel_bytes;
    WordNeighbours near = {load_word(row.bytes + x, swap), load_word(row.bytes + left, swap), 0, 0};
    if (row.above) {
        near.above = load_word(row.above + x, swap);
        near.corner = load_word(row.above + left, swap);
    }
    return near;
}

__device__ __forceinline__ unsigned residual_bytes(WordNeighbours near, PngFilter filter) {
    return __vsub4(near.value, predicted_bytes(near, filter));
}

// Chooses a row's filter. One whole warp calls this.
__device__ __forceinline__ PngFilter choose_filter(PngRow row, PngProbes probes) {
    constexpr unsigned PROBES_PER_TURN = WARP_LANES / (PNG_PROBE_BYTES / 4);
    unsigned lane = threadIdx.x % WARP_LANES, count = row.above ? unsigned(probes.count) : 0;
    uint64_t costs = 0;
    for (unsigned probe = lane * 4 / PNG_PROBE_BYTES; probe < count; probe += PROBES_PER_TURN) {
        size_t x = probes.first + probe * probes.step + lane * 4 % PNG_PROBE_BYTES;
        WordNeighbours near = {};
#pragma unroll
        for (unsigned i = 0; i < 4; i++) {
            const uint8_t *own = row.bytes + x + i, *above = row.above + x + i;
            near.value |= unsigned(__ldg(own)) << 8 * i;
            near.left |= unsigned(__ldg(own - row.pixel_bytes)) << 8 * i;
            near.above |= unsigned(__ldg(above)) << 8 * i;
            near.corner |= unsigned(__ldg(above - row.pixel_bytes)) << 8 * i;
        }
#pragma unroll
        for (unsigned filter = PNG_SUB; filter <= PNG_PAETH; filter++) {
            unsigned magnitudes = __vabs4(residual_bytes(near, PngFilter(filter)));
            uint64_t cost = __vsadu4(__vminu4(magnitudes, 0x01010101u * PNG_COST_CAP), 0);
            costs += cost << png_cost_shift(PngFilter(filter));
        }
    }
    return png_cheapest_filter(warp_total(warp_scan(costs, Plus{})));
}

struct StripFilter {
    const Image &image;
    const StripPosition &position;
    const uint8_t *row_filters; // NULL if the rows have no probes

    __device__ PngFilter filter_of(unsigned row) const {
        return row_filters        ? PngFilter(row_filters[row])
               : position.is_bare ? position.bare_filter
                                  : png_cheapest_filter(0);
    }

    __device__ unsigned byte_at(unsigned at) const {
        unsigned row = position.row_at(at);
        size_t column = position.column_at(at, row);
        PngRow pixels = png_row(&image, position.first_row + row);
        PngFilter filter = filter_of(row);
        return column ? png_residual(png_neighbours(pixels, column - 1), filter) : uint8_t(filter);
    }

    // Returns the four bytes of the filtered strip at `at`. Bytes past the strip's end are zero.
    __device__ unsigned word_at(unsigned at) const {
        unsigned row = position.row_at(at), word = 0;
        size_t column = position.column_at(at, row);
        PngRow pixels = png_row(&image, position.first_row + row);
        if (at < position.size && column &&
            is_inner_word(pixels, column - 1, row_bytes(image.shape)))
            return filter_of(row) == PNG_NONE
                       ? load_word(pixels.bytes + column - 1, 0)
                       : residual_bytes(load_inner_neighbours(pixels, column - 1), filter_of(row));
#pragma unroll 1
        for (unsigned i = 0; i < 4 && at + i < position.size; i++)
            word |= byte_at(at + i) << 8 * i;
        return word;
    }
};

// Filters the strip into `words`, with `row_filters` as scratch memory. The caller must synchronise
// before it reads `words`.
__device__ __forceinline__ void filter_strip(const Image &image, const StripPosition &position,
                                             uint8_t row_filters[MAX_PROBED_ROWS],
                                             unsigned *words) {
    PngProbes probes = png_probes(image.shape);
    unsigned rows = probes.count && !position.is_bare ? position.row_at(position.size - 1) + 1 : 0;
    for (unsigned row = threadIdx.x / WARP_LANES; row < rows; row += blockDim.x / WARP_LANES) {
        PngFilter filter = choose_filter(png_row(&image, position.first_row + row), probes);
        if (threadIdx.x % WARP_LANES == 0)
            row_filters[row] = uint8_t(filter);
    }
    __syncthreads();
    StripFilter filter = {image, position, rows ? row_filters : nullptr};
    for (unsigned word = threadIdx.x; word < PNG_STRIP_BYTES / 4; word += blockDim.x)
        words[word] = filter.word_at(4 * word);
}
