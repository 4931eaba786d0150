// The GPU keeps the coefficients of only the blocks in a window, in the order of their codes.
#pragma once

#include "gpu/launch.cuh"

extern "C" {
#include "codec/jpeg/window.h"
}

constexpr size_t JPEG_BLOCK_BYTES = JPEG_BLOCK * sizeof(int16_t);
// With this many bits, the reciprocal of a row's length divides every block's number exactly.
constexpr unsigned RECIPROCAL_BITS = 40;

struct CoefficientStore {
    // The first blocks lie where the pixels will be written, and the others in memory of their own.
    int16_t *borrowed, *own;
    unsigned borrowed_blocks;
    // A row is one of MCUs, and the other numbers count blocks.
    unsigned file_row_length, first_in_row, row_length, first_row, rows;
    uint64_t reciprocal;

    // The store has no memory yet.
    CoefficientStore(JpegLayout file, JpegWindow window)
        : borrowed(), own(), borrowed_blocks(),
          file_row_length(file.mcus_across * file.blocks_per_mcu),
          first_in_row(window.left * file.blocks_per_mcu),
          row_length(window.layout.mcus_across * file.blocks_per_mcu), first_row(window.top),
          rows(window.layout.mcus_down),
          reciprocal(divide_up(uint64_t{1} << RECIPROCAL_BITS, file_row_length)) {
    }

    __device__ __forceinline__ int16_t *block_of_window(unsigned block) const {
        return block < borrowed_blocks ? borrowed + size_t{block} * JPEG_BLOCK
                                       : own + size_t{block - borrowed_blocks} * JPEG_BLOCK;
    }

    // Returns null for a block outside the window.
    __device__ __forceinline__ int16_t *block_of_file(unsigned block) const {
        unsigned file_row = unsigned(block * reciprocal >> RECIPROCAL_BITS);
        unsigned row = file_row - first_row;
        unsigned in_row = block - file_row * file_row_length - first_in_row;
        return row < rows && in_row < row_length ? block_of_window(row * row_length + in_row)
                                                 : nullptr;
    }
};
