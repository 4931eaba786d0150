// These functions apply PNG's row filters a byte at a time. The "stream" is what deflate sees: each
// row's filter number and then its residuals, with 16-bit samples in big-endian order.
#pragma once

#include "image/image.h"

typedef enum {
    PNG_NONE,
    PNG_SUB,
    PNG_UP,
    PNG_AVERAGE,
    PNG_PAETH,
} PngFilter;

typedef struct {
    int value, left, above, corner;
} PngNeighbours;

SHARED_INLINE size_t png_stream_bytes(Shape shape) {
    return packed_bytes(shape) + shape.height;
}

// A PngRow refers to one row and to the row above it.
typedef struct {
    const uint8_t *bytes, *above; // `above` is NULL in the top row
    size_t pixel_bytes;
    // This is 1 for 16-bit samples, and otherwise 0. XOR with it turns a byte's index in the stream
    // into its index in memory.
    size_t swap;
} PngRow;

SHARED_INLINE PngRow png_row(const Image *image, size_t y) {
    PngRow row = {image_row(image, y), y ? image_row(image, y - 1) : NULL,
                  pixel_bytes(image->shape), sample_bytes(image->shape.type) - 1};
    return row;
}

SHARED_INLINE PngNeighbours png_neighbours(PngRow row, size_t x) {
    size_t at = x ^ row.swap;
    bool has_left = x >= row.pixel_bytes;
    PngNeighbours near = {row.bytes[at], has_left ? row.bytes[at - row.pixel_bytes] : 0,
                          row.above ? row.above[at] : 0,
                          row.above && has_left ? row.above[at - row.pixel_bytes] : 0};
    return near;
}

SHARED_INLINE int png_distance(int a, int b) {
    return a > b ? a - b : b - a;
}

SHARED_INLINE int png_paeth(PngNeighbours near) {
    int to_left = png_distance(near.above, near.corner);
    int to_above = png_distance(near.left, near.corner);
    int to_corner = png_distance(near.left + near.above, 2 * near.corner);
    int other = to_above <= to_corner ? near.above : near.corner;
    return to_left <= to_above && to_left <= to_corner ? near.left : other;
}

SHARED_INLINE uint8_t png_residual(PngNeighbours near, PngFilter filter) {
    int guess = filter == PNG_PAETH     ? png_paeth(near)
                : filter == PNG_AVERAGE ? (near.left + near.above) >> 1
                : filter == PNG_UP      ? near.above
                : filter == PNG_SUB     ? near.left
                                        : 0;
    return (uint8_t)(near.value - guess);
}

// A row's filter is chosen from a few evenly spread probes, which comes within 0.3% of judging the
// whole row. A residual costs its magnitude up to a cap, because one sharp edge compresses better
// than many small errors.
enum {
    PNG_PROBE_BYTES = 32,
    PNG_MAX_PROBES = 16,
    PNG_COST_CAP = 16,
};

typedef struct {
    // Every probe starts after the first pixel, and at an even offset in 16-bit rows.
    size_t first, step, count;
} PngProbes;

SHARED_INLINE PngProbes png_probes(Shape shape) {
    size_t first = pixel_bytes(shape), span = row_bytes(shape) - first;
    size_t count = min_size(span / PNG_PROBE_BYTES, PNG_MAX_PROBES);
    size_t step = count < PNG_MAX_PROBES ? (size_t)PNG_PROBE_BYTES : span / PNG_MAX_PROBES;
    PngProbes probes = {first, step & ~(size_t)1, count};
    return probes;
}

// The costs of all four filters add up at once, as 16-bit fields of one number.
SHARED_INLINE unsigned png_cost_shift(PngFilter filter) {
    return 16 * ((unsigned)filter - PNG_SUB);
}

SHARED_INLINE PngFilter png_cheaper_filter(uint64_t costs, PngFilter holder, PngFilter rival) {
    uint16_t to_beat = (uint16_t)(costs >> png_cost_shift(holder));
    return (uint16_t)(costs >> png_cost_shift(rival)) < to_beat ? rival : holder;
}

// Returns the filter of the lowest cost. Ties go to the filter that copes best with whatever the
// probes missed. PNG_NONE is not considered, since it never pays off with this encoder.
SHARED_INLINE PngFilter png_cheapest_filter(uint64_t costs) {
    return png_cheaper_filter(costs, png_cheaper_filter(costs, PNG_PAETH, PNG_UP),
                              png_cheaper_filter(costs, PNG_SUB, PNG_AVERAGE));
}
