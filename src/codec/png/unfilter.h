// These kernels undo PNG's row filters.
#pragma once

#include "kernels/table.h"

// The AVX2 kernel unfilters this many rows at once, and takes just as long for fewer.
enum {
    PNG_WAVE_ROWS = 32
};

typedef struct {
    // Each row is a valid filter number followed by `row_bytes` residuals.
    const uint8_t *stream;
    size_t row_bytes, rows;
    size_t pixel_bytes; // 1 to 8: how far back the left neighbour lies
} FilteredRows;

typedef struct {
    // Unfilters the rows into `target`, which is either separate memory or lies exactly on their
    // residuals.
    void (*unfilter)(FilteredRows filtered, uint8_t *target, size_t pitch);
} PngUnfilterKernels;

extern const PngUnfilterKernels png_unfilter_plain, png_unfilter_avx2;
