#include "cpu/extremes.h"
#include "cpu/vectors_avx2.h"

// Returns the unsigned maximum. AVX2 has only a signed comparison for 64 bits, so their sign bits
// are flipped for it.
SHARED_INLINE __m256i greater_of(__m256i a, __m256i b, size_t bytes) {
    __m256i sign = _mm256_set1_epi64x(INT64_MIN);
    return bytes == 1   ? _mm256_max_epu8(a, b)
           : bytes == 2 ? _mm256_max_epu16(a, b)
           : bytes == 4 ? _mm256_max_epu32(a, b)
                        : _mm256_blendv_epi8(b, a, _mm256_cmpgt_epi64(a ^ sign, b ^ sign));
}

SHARED_INLINE __m256i equal_to(__m256i a, __m256i b, size_t bytes) {
    return bytes == 4 ? _mm256_cmpeq_epi32(a, b) : _mm256_cmpeq_epi64(a, b);
}

// Folds a vector so that sample i, for i below 4, is the greatest of samples i, i + 4, i + 8 and so
// on.
SHARED_INLINE __m256i folded(__m256i keys, size_t bytes) {
    if (bytes <= 4)
        keys = greater_of(keys, _mm256_permute2x128_si256(keys, keys, 1), bytes);
    if (bytes <= 2)
        keys = greater_of(keys, _mm256_srli_si256(keys, 8), bytes);
    return bytes == 1 ? greater_of(keys, _mm256_srli_si256(keys, 4), bytes) : keys;
}

// Keeps the extremes of each position in a vector. Alpha always falls in the same positions, so it
// can be left out at the end.
SHARED_INLINE size_t search_rows_of(size_t bytes, bool is_float, Shape shape,
                                    const uint8_t *const rows[2], Extremes *found) {
    __m256i signs = repeat_bits(sign_bit(shape.type), bytes);
    __m256i exponents =
        repeat_bits(bytes == 4 ? bits_of_f32(INFINITY) : bits_of_f64(INFINITY), bytes);
    __m256i not_least = _mm256_setzero_si256(), greatest = not_least;
    size_t last = row_bytes(shape) - VECTOR_BYTES;
    for (size_t x = 0; x < row_bytes(shape); x += VECTOR_BYTES)
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++) {
            __m256i bits = load_vector(rows[i] + min_size(x, last)); // the last vector overlaps
            __m256i keys = bits ^ signs, ignored = _mm256_setzero_si256();
            if (is_float) {
                keys = bits ^ (signs | equal_to(bits & signs, signs, bytes));
                ignored = equal_to(bits & exponents, exponents, bytes);
            }
            not_least = greater_of(not_least, ~(keys | ignored), bytes);
            greatest = greater_of(greatest, keys & ~ignored, bytes);
        }
    _Alignas(VECTOR_BYTES) uint8_t lows[VECTOR_BYTES], highs[VECTOR_BYTES];
    store_vector(lows, ~folded(not_least, bytes), false);
    store_vector(highs, folded(greatest, bytes), false);
    for (size_t i = 0; i < MAX_CHANNELS; i++)
        if (!is_alpha_sample(shape, i))
            widen_extremes(found, load_bits(lows, i, bytes), load_bits(highs, i, bytes));
    return row_samples(shape);
}

static size_t search_rows(Shape shape, const uint8_t *const rows[2], Extremes *found) {
    size_t bytes = sample_bytes(shape.type);
    if (row_bytes(shape) < VECTOR_BYTES)
        return 0;
    if (sample_is_float(shape.type))
        return bytes == 4 ? search_rows_of(4, true, shape, rows, found)
                          : search_rows_of(8, true, shape, rows, found);
    return bytes == 1   ? search_rows_of(1, false, shape, rows, found)
           : bytes == 2 ? search_rows_of(2, false, shape, rows, found)
           : bytes == 4 ? search_rows_of(4, false, shape, rows, found)
                        : search_rows_of(8, false, shape, rows, found);
}

static void find(Executor *exec, const Image *image, Extremes *extremes) {
    find_extremes_in_rows(exec, image, extremes, search_rows);
}

const ExtremesKernels extremes_avx2 = {find};
