// The layout of kernels that treat each pixel by itself. A thread takes one column, of whatever
// unit the kernel works in, through a few rows: what depends on the column is worked out once,
// and the loads of all its rows are in flight together.
#pragma once

#include <initializer_list>

#include "gpu/packs.cuh"

constexpr unsigned COLUMN_THREADS = 256;

// A thread works on `rows` rows from `y` down. `rows` is 0 if the thread lies outside the image.
struct Column {
    size_t x, y;
    unsigned rows;
};

template <unsigned ROWS>
class ColumnGrid {
  public:
    ColumnGrid(size_t width, size_t height) : width(width), height(height) {
        while (width_bits > 0 && width <= size_t{1} << (width_bits - 1))
            width_bits--;
        blocks_across = static_cast<unsigned>(divide_up(width, size_t{1} << width_bits));
    }

    Grid grid() const {
        return {blocks_across * divide_up(height, ROWS * (COLUMN_THREADS >> width_bits)),
                COLUMN_THREADS};
    }

    __device__ __forceinline__ Column mine(unsigned block_index) const {
        size_t across = block_index % blocks_across, down = block_index / blocks_across;
        size_t x = across << width_bits | (threadIdx.x & ((1u << width_bits) - 1));
        size_t y = (down * COLUMN_THREADS + threadIdx.x) >> width_bits;
        y *= ROWS;
        return {x, y,
                x < width && y < height ? static_cast<unsigned>(min_size(ROWS, height - y)) : 0};
    }

  private:
    size_t width, height;
    unsigned blocks_across;
    // A block is 2^width_bits threads wide. It is narrower and taller for a narrow image.
    unsigned width_bits = 8;
};

template <typename Unit>
__device__ __forceinline__ Unit *unit_at(const Image &image, Column column, unsigned row) {
    return reinterpret_cast<Unit *>(image_row(&image, column.y) + column.x * sizeof(Unit) +
                                    row * image.pitch);
}

// Rows past the image's end read as zeros.
template <typename Unit, unsigned ROWS>
__device__ __forceinline__ void load_column(Unit (&units)[ROWS], const Image &image,
                                            Column column) {
#pragma unroll
    for (unsigned row = 0; row < ROWS; row++) {
        units[row] = {};
        if (row < column.rows)
            units[row] = *unit_at<Unit>(image, column, row);
    }
}

struct ColumnRange {
    size_t x, width;

    Image of(const Image &image) const {
        return image_window(&image, x, 0, width, image.shape.height);
    }
};

// Calls `aligned` with the widest strip of whole groups of 16 pixels that is aligned to a chunk in
// every row of every image, and `ragged` with what is left on each side.
template <typename Aligned, typename Ragged>
void split_by_alignment(std::initializer_list<const Image *> images, Aligned aligned,
                        Ragged ragged) {
    size_t width = (*images.begin())->shape.width;
    for (size_t x = 0; x < CHUNK_BYTES && x + CHUNK_BYTES <= width; x++) {
        ColumnRange middle = {x, (width - x) / CHUNK_BYTES * CHUNK_BYTES};
        bool fits = true;
        for (const Image *image : images) {
            Image strip = middle.of(*image);
            fits = fits && image_is_aligned(&strip, CHUNK_BYTES);
        }
        if (fits) {
            ragged(ColumnRange{0, x});
            aligned(middle);
            return ragged(ColumnRange{x + middle.width, width - x - middle.width});
        }
    }
    ragged(ColumnRange{0, width});
}
