// This is a baseline encoder in AVX2. Its files match libjpeg-turbo's byte for byte.
#pragma once

#include "codec/jpeg/template.h"

enum {
    // A span of this width goes through all steps at once, so that it stays in the L1 cache.
    JPEG_SPAN_PIXELS = 128,
    JPEG_PAIR_PIXELS = 2 * JPEG_BLOCK_SIDE,
    JPEG_SPAN_PAIRS = JPEG_SPAN_PIXELS / JPEG_PAIR_PIXELS,
};

// This holds one component's samples for a span of a row of MCUs, with mid-grey subtracted.
typedef struct {
    _Alignas(32) int16_t rows[2 * JPEG_BLOCK_SIDE][JPEG_SPAN_PIXELS];
} JpegSamples;

// This holds two neighbouring blocks, one in each half of a vector.
typedef struct {
    _Alignas(32) int16_t rows[JPEG_BLOCK_SIDE][2][JPEG_BLOCK_SIDE];
    uint64_t nonzero[2]; // a bit for each nonzero coefficient, in zigzag order
} JpegBlockPair;

// Returns a column's index within a row of a JpegBlockPair, which stores the even frequencies
// first.
static inline unsigned jpeg_index_of_column(unsigned column) {
    return column / 2 + column % 2 * (JPEG_BLOCK_SIDE / 2);
}

// These factors replace a division with two multiplications. They are in the order of a
// JpegBlockPair.
typedef struct {
    _Alignas(16) uint16_t halves[JPEG_BLOCK], factors[JPEG_BLOCK], scales[JPEG_BLOCK];
} JpegDividers;

void jpeg_prepare_dividers(const JpegCoding *coding, JpegDividers *dividers);

// Fills `components` from `pixels` columns, starting at `left`, of the row of MCUs at `top`.
// `pixels` is a multiple of 16.
void jpeg_take_samples(const Image *image, JpegLayout layout, size_t left, size_t top,
                       size_t pixels, JpegSamples components[JPEG_COMPONENTS]);

// Transforms and quantizes two blocks. `samples` points at the first of their 8 rows of 16 samples
// in a JpegSamples.
void jpeg_transform_pair(const int16_t *samples, const JpegDividers *dividers, JpegBlockPair *pair);

// Appends the scan to `header`, which comes from malloc, and returns the whole file. The caller
// frees that, even after a failure.
Bytes jpeg_write_avx2(Bytes header, const JpegCodings *codings, JpegLayout layout,
                      const Image *image, Report *report);
