#include "codec/png/encode_avx2.h"
#include "codec/png/predictors_avx2.h"

typedef struct {
    __m256i value, left, above, corner;
} Neighbours;

// Loads the vectors around byte `x`, which must lie past the first pixel. The top row has zeros
// above it.
SHARED_INLINE Neighbours load_neighbours(PngRow row, size_t x) {
    const __m256i zero = _mm256_setzero_si256();
    return (Neighbours){.value = load_vector(row.bytes + x),
                        .left = load_vector(row.bytes + x - row.pixel_bytes),
                        .above = row.above ? load_vector(row.above + x) : zero,
                        .corner = row.above ? load_vector(row.above + x - row.pixel_bytes) : zero};
}

SHARED_INLINE __m256i residuals(Neighbours near, PngFilter filter) {
    return _mm256_sub_epi8(near.value, filter == PNG_PAETH
                                           ? paeth(near.left, near.above, near.corner)
                                       : filter == PNG_AVERAGE ? average(near.left, near.above)
                                       : filter == PNG_UP      ? near.above
                                                               : near.left);
}

SHARED_INLINE __m256i cost_field(Neighbours near, PngFilter filter) {
    __m256i capped =
        _mm256_min_epu8(_mm256_abs_epi8(residuals(near, filter)), _mm256_set1_epi8(PNG_COST_CAP));
    return _mm256_slli_epi64(_mm256_sad_epu8(capped, _mm256_setzero_si256()),
                             (int)png_cost_shift(filter));
}

uint64_t png_probe_filters_avx2(PngRow row, PngProbes probes) {
    __m256i sums = _mm256_setzero_si256();
    for (size_t probe = 0; probe < probes.count; probe++) {
        Neighbours near = load_neighbours(row, probes.first + probe * probes.step);
        sums += cost_field(near, PNG_SUB) + cost_field(near, PNG_UP) +
                cost_field(near, PNG_AVERAGE) + cost_field(near, PNG_PAETH);
    }
    return (uint64_t)(sums[0] + sums[1] + sums[2] + sums[3]);
}

SHARED_INLINE void filter_vector(PngRow row, PngFilter filter, size_t x, uint8_t *target) {
    __m256i filtered = residuals(load_neighbours(row, x), filter);
    if (row.swap)
        filtered = _mm256_slli_epi16(filtered, 8) | _mm256_srli_epi16(filtered, 8);
    _mm256_storeu_si256((__m256i *)target, filtered);
}

// Filters the bytes from `x` up to `end`, which must be at least one vector. The last vector may
// overlap the one before it.
SHARED_INLINE void filter_vectors(PngRow row, PngFilter filter, size_t x, size_t end,
                                  uint8_t *target) {
    size_t last = end - x - VECTOR_BYTES;
    // The next row is prefetched, because its probes would otherwise wait for memory one by one.
    uintptr_t below = (uintptr_t)row.bytes + (row.above ? (uintptr_t)(row.bytes - row.above) : 0);
    for (size_t i = 0; i < last; i += VECTOR_BYTES) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the last row has none below it
        __builtin_prefetch((const void *)(below + x + i), 0, 2);
        filter_vector(row, filter, x + i, target + i);
    }
    filter_vector(row, filter, x + last, target + last);
}

void png_filter_avx2(PngRow row, PngFilter filter, size_t x, size_t end, uint8_t *target) {
    // The vector code handles only whole samples, from the second pixel on. Plain C does the rest.
    size_t first = max_size(x + (x & row.swap), row.pixel_bytes), last = end & ~row.swap;
    if (first + VECTOR_BYTES > last) {
        png_filter_plain(row, filter, x, end, target);
        return;
    }
    png_filter_plain(row, filter, x, first, target);
    png_filter_plain(row, filter, last, end, target + (last - x));
    target += first - x;
    if (filter == PNG_PAETH)
        filter_vectors(row, PNG_PAETH, first, last, target);
    else if (filter == PNG_AVERAGE)
        filter_vectors(row, PNG_AVERAGE, first, last, target);
    else if (filter == PNG_UP)
        filter_vectors(row, PNG_UP, first, last, target);
    else
        filter_vectors(row, PNG_SUB, first, last, target);
}
