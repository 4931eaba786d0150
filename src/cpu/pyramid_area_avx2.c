// Computes area-weighted means of u16 and f32 samples in f64, with the channels of a pixel side by
// side in a vector.
#include "cpu/pyramid_area_avx2.h"

#include <immintrin.h>

SHARED_INLINE __m256d load_pixel(SampleType type, const uint8_t *pixel) {
    if (type == SAMPLE_F32)
        return _mm256_cvtps_pd(_mm_loadu_ps((const float *)pixel));
    return _mm256_cvtepi32_pd(_mm_cvtepu16_epi32(_mm_loadl_epi64((const __m128i *)pixel)));
}

SHARED_INLINE void store_mean(SampleType type, uint8_t *pixel, __m256d sum, double total) {
    if (type == SAMPLE_F32) {
        _mm_storeu_ps((float *)pixel, _mm256_cvtpd_ps(sum / total));
    } else {
        __m128i means = _mm256_cvttpd_epi32((sum + total / 2) / total);
        _mm_storel_epi64((__m128i *)pixel, _mm_packus_epi32(means, means));
    }
}

SHARED_INLINE void average_row(SampleType type, size_t columns, size_t rows, const Halving *step,
                               size_t y, size_t first, size_t end) {
    Shape shape = step->source.shape;
    size_t bytes = pixel_bytes(shape), pitch = step->source.pitch;
    AxisWeights across = weights_at(shape.width, first, FILTER_AREA);
    AxisWeights down = weights_at(shape.height, y, FILTER_AREA);
    __m256d areas[3][3], slopes[3];
    for (size_t row = 0; row < rows; row++) {
        slopes[row] = _mm256_set1_pd((double)tap_weight(down, row));
        for (size_t column = 0; column < columns; column++)
            areas[row][column] = slopes[row] * (double)tap_weight(across, column);
    }
    double total = (double)(across.total * down.total);
    const uint8_t *from = image_row(&step->source, 2 * y);
    uint8_t *to = image_row(&step->target, y);
    for (size_t x = first; x < end; x++) {
        __m256d sum = _mm256_setzero_pd();
#pragma GCC unroll 3
        for (size_t row = 0; row < rows; row++) {
#pragma GCC unroll 3
            for (size_t column = 0; column < columns; column++)
                sum += areas[row][column] *
                       load_pixel(type, from + row * pitch + (2 * x + column) * bytes);
            if (columns == 3) {
                areas[row][0] -= slopes[row];
                areas[row][2] += slopes[row];
            }
        }
        store_mean(type, to + x * bytes, sum, total);
    }
}

SHARED_INLINE void average_row_as(SampleType type, const Halving *step, size_t y, size_t first,
                                  size_t end) {
    if (step->source.shape.width % 2 == 0)
        average_row(type, 2, 3, step, y, first, end);
    else if (step->source.shape.height % 2 == 0)
        average_row(type, 3, 2, step, y, first, end);
    else
        average_row(type, 3, 3, step, y, first, end);
}

size_t average_most_of_row_avx2(const Halving *step, size_t y, size_t first, size_t end) {
    Shape shape = step->source.shape;
    // Below this size, f64 holds a sum of u16 exactly, and its quotient closely enough to round it.
    bool is_exact = shape.width * shape.height < (size_t)1 << 35;
    if (step->curve || step->alpha_weighted || halves_by_blocks(shape, step->filter) || !is_exact ||
        shape.height == 1 || first + MAX_CHANNELS > end)
        return first;
    // Four samples are loaded and stored, even for grey.
    end -= MAX_CHANNELS - 1;
    if (shape.type == SAMPLE_U16)
        average_row_as(SAMPLE_U16, step, y, first, end);
    else if (shape.type == SAMPLE_F32)
        average_row_as(SAMPLE_F32, step, y, first, end);
    else
        return first;
    return end;
}
