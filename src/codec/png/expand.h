// Expansion turns a PNG's unfiltered rows into samples. It handles bit depths, palettes,
// transparency and interlacing.
#pragma once

#include "codec/png/file.h"
#include "exec/executor.h"

// A pass holds the pixels at (left + i * x_step, top + j * y_step), stored as an image of their
// own.
typedef struct {
    size_t left, top, x_step, y_step;
    size_t width, height, row_bytes;
} InterlacePass;

// This is the state for turning one pass's unfiltered rows into the image's samples.
typedef struct {
    const PngFile *png;
    const Image *image;
    InterlacePass pass;
    const uint8_t *rows;
    size_t pitch;
    // If a stored pixel is a single sample of up to 8 bits, this table gives the output pixel for
    // each value below `table_size`.
    uint8_t table[256][MAX_CHANNELS];
    size_t table_size;
    _Atomic bool has_index_past_table;
} Expansion;

// Fills the table, if this kind of file needs one. The caller must have set `png` and `image`.
void png_prepare_expansion(Expansion *expansion);
// Expands a range of rows. `context` points to an Expansion.
void png_expand_rows(void *context, size_t first_row, size_t end_row);
