// From a PNG's unfiltered rows to samples: bit depths, palettes, transparency and interlacing.
#pragma once

#include "codec/png/file.h"
#include "exec/executor.h"

// The pixels at (left + i x_step, top + j y_step), stored as an image of their own.
typedef struct {
    size_t left, top, x_step, y_step;
    size_t width, height, row_bytes;
} InterlacePass;

// One pass's unfiltered rows on their way to the image's samples.
typedef struct {
    const PngFile *png;
    const Image *image;
    InterlacePass pass;
    const uint8_t *rows;
    size_t pitch;
    // For one stored sample of up to 8 bits: the pixel that each value below `table_size` means.
    uint8_t table[256][MAX_CHANNELS];
    size_t table_size;
    _Atomic bool left_table;
} Expansion;

// Fills the table, if this kind of file has one. `png` and `image` are set.
void png_prepare_expansion(Expansion *expansion);
// Its context is an Expansion.
void png_expand_rows(void *context, size_t first_row, size_t end_row);
