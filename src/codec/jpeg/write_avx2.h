// A baseline encoder in AVX2, whose files are libjpeg-turbo's byte for byte.
#pragma once

#include "codec/jpeg/template.h"

enum {
    JPEG_SPAN_PIXELS = 128, // the width that goes through all steps at once, and so stays in L1
    JPEG_PAIR_PIXELS = 2 * JPEG_BLOCK_SIDE,
    JPEG_SPAN_PAIRS = JPEG_SPAN_PIXELS / JPEG_PAIR_PIXELS,
};

// A component of part of a row of MCUs, less the middle grey.
typedef struct {
    _Alignas(32) int16_t rows[2 * JPEG_BLOCK_SIDE][JPEG_SPAN_PIXELS];
} JpegSamples;

// Two neighbouring blocks, one in each half of a vector.
typedef struct {
    _Alignas(32) int16_t rows[JPEG_BLOCK_SIDE][2][JPEG_BLOCK_SIDE];
    uint64_t nonzero[2]; // in zigzag order
} JpegBlockPair;

// In a JpegBlockPair a row has its even frequencies first.
static inline unsigned jpeg_place_of_column(unsigned column) {
    return column / 2 + column % 2 * (JPEG_BLOCK_SIDE / 2);
}

// Division by multiplying twice, in the order of a JpegBlockPair.
typedef struct {
    _Alignas(16) uint16_t halves[JPEG_BLOCK], factors[JPEG_BLOCK], scales[JPEG_BLOCK];
} JpegDividers;

void jpeg_prepare_dividers(const JpegCoding *coding, JpegDividers *dividers);

// Fills the samples of `pixels` columns from `left` on, a multiple of 16, in the row of MCUs at
// `top`.
void jpeg_take_samples(const Image *image, JpegLayout layout, size_t left, size_t top,
                       size_t pixels, JpegSamples components[JPEG_COMPONENTS]);

// `samples` is the first of 8 rows of 16 in a JpegSamples.
void jpeg_transform_pair(const int16_t *samples, const JpegDividers *dividers, JpegBlockPair *pair);

// `header` is from malloc, and so is the whole file that it grows into, also after a failure.
Bytes jpeg_write_avx2(Bytes header, const JpegCodings *codings, JpegLayout layout,
                      const Image *image, Report *report);
