// This file computes the inverse DCT of two blocks at once. The coefficients are laid out so that
// no transposition is needed.
#include "codec/jpeg/steps_avx2.h"

enum {
    HALF_SIDE = JPEG_BLOCK_SIDE / 2,
    BLOCK_PAIR_VECTORS = sizeof(JpegBlockPair) / VECTOR_BYTES,
    // Every sample takes column 0 with the same weight, so adding this to that column adds mid-grey
    // and the rounding term to all samples.
    LEVEL = (2 * JPEG_MID_GREY + 1) << (JPEG_ROW_SHIFT - 1 - JPEG_WEIGHT_BITS),
    MAX_MAGNITUDE = (1 << (JPEG_WORKING_BITS - 1)) - 1 - LEVEL,
};

// Packs a sample's weights for `frequency` and `frequency` + 2 into one word.
SHARED_INLINE int32_t weight_pair(unsigned sample, unsigned frequency) {
    return (int32_t)((uint16_t)jpeg_weight(sample, frequency) |
                     (uint32_t)jpeg_weight(sample, frequency + 2) << 16);
}

SHARED_INLINE __m256i weigh_column(__m256i pairs, unsigned sample, unsigned frequency) {
    return _mm256_madd_epi16(pairs, _mm256_set1_epi32(weight_pair(sample, frequency)));
}

// Computes one sample and its mirror image in each of four columns. `pairs` holds the frequency
// pairs (0 2), (1 3), (4 6) and (5 7).
SHARED_INLINE void transform_columns(const __m256i *pairs, unsigned sample, bool is_smooth,
                                     __m256i rounding, __m256i *own, __m256i *mirrored) {
    __m256i even = _mm256_add_epi32(weigh_column(pairs[0], sample, 0), rounding);
    __m256i odd = weigh_column(pairs[1], sample, 1);
    if (!is_smooth) {
        even = _mm256_add_epi32(even, weigh_column(pairs[2], sample, 4));
        odd = _mm256_add_epi32(odd, weigh_column(pairs[3], sample, 5));
    }
    *own = _mm256_srai_epi32(_mm256_add_epi32(even, odd), JPEG_COLUMN_SHIFT);
    *mirrored = _mm256_srai_epi32(_mm256_sub_epi32(even, odd), JPEG_COLUMN_SHIFT);
}

SHARED_INLINE __m256i weigh_row(__m256i repeated_pair, unsigned frequency) {
    __m128i weights = _mm_setr_epi32(weight_pair(0, frequency), weight_pair(1, frequency),
                                     weight_pair(2, frequency), weight_pair(3, frequency));
    return _mm256_madd_epi16(repeated_pair, _mm256_set_m128i(weights, weights));
}

// Returns a row's samples in the order 0 1 2 3 7 6 5 4.
SHARED_INLINE __m256i finish_row(__m256i even, __m256i odd) {
    return _mm256_packs_epi32(_mm256_srai_epi32(_mm256_add_epi32(even, odd), JPEG_ROW_SHIFT),
                              _mm256_srai_epi32(_mm256_sub_epi32(even, odd), JPEG_ROW_SHIFT));
}

SHARED_INLINE __m256i transform_row(__m256i row) {
    return finish_row(_mm256_add_epi32(weigh_row(_mm256_shuffle_epi32(row, 0x00), 0),
                                       weigh_row(_mm256_shuffle_epi32(row, 0xaa), 4)),
                      _mm256_add_epi32(weigh_row(_mm256_shuffle_epi32(row, 0x55), 1),
                                       weigh_row(_mm256_shuffle_epi32(row, 0xff), 5)));
}

SHARED_INLINE void store_rows(__m256i upper, __m256i lower, unsigned y, uint8_t *samples,
                              size_t pitch) {
    const __m128i order = _mm_setr_epi8(0, 1, 2, 3, 7, 6, 5, 4, 8, 9, 10, 11, 15, 14, 13, 12);
    __m256i both = _mm256_permute4x64_epi64(
        _mm256_shuffle_epi8(_mm256_packus_epi16(upper, lower), _mm256_set_m128i(order, order)),
        0xd8);
    _mm256_storeu2_m128i((__m128i *)(samples + (JPEG_BLOCK_SIDE - 1 - y) * pitch),
                         (__m128i *)(samples + y * pitch), both);
}

SHARED_INLINE __m256i greater_magnitude(__m256i greatest, __m256i values) {
    return _mm256_max_epu16(greatest, _mm256_abs_epi16(values));
}

// Transforms two blocks, which are smooth if they have no frequency above 3. Returns `greatest`,
// raised to the greatest magnitudes that occur between the two passes.
SHARED_INLINE __m256i transform_block_pair(__m256i *block_pair, const __m256i *quantizers,
                                           bool is_smooth, uint8_t *samples, size_t pitch,
                                           __m256i greatest) {
    const int half = 1 << (JPEG_COLUMN_SHIFT - 1), first = half + (LEVEL << JPEG_COLUMN_SHIFT);
    const __m256i left_rounding =
        _mm256_setr_epi32(first, half, half, half, first, half, half, half);
    __m256i pairs[BLOCK_PAIR_VECTORS];
    size_t used_vectors = is_smooth ? 2 : BLOCK_PAIR_VECTORS;
#pragma GCC unroll 8
    for (size_t i = 0; i < used_vectors; i++) {
        pairs[i] = _mm256_mullo_epi16(block_pair[i], quantizers[i]);
        block_pair[i] = _mm256_setzero_si256();
    }
#pragma GCC unroll 4
    for (unsigned y = 0; y < HALF_SIDE; y++) {
        __m256i upper, lower;
        transform_columns(pairs, y, is_smooth, left_rounding, &upper, &lower);
        if (is_smooth) {
            __m256i both = _mm256_packs_epi32(upper, lower);
            greatest = greater_magnitude(greatest, both);
            upper = finish_row(weigh_row(_mm256_shuffle_epi32(both, 0x00), 0),
                               weigh_row(_mm256_shuffle_epi32(both, 0x55), 1));
            lower = finish_row(weigh_row(_mm256_shuffle_epi32(both, 0xaa), 0),
                               weigh_row(_mm256_shuffle_epi32(both, 0xff), 1));
        } else {
            __m256i upper_right, lower_right;
            transform_columns(pairs + 4, y, false, _mm256_set1_epi32(half), &upper_right,
                              &lower_right);
            upper = _mm256_packs_epi32(upper, upper_right);
            lower = _mm256_packs_epi32(lower, lower_right);
            greatest = greater_magnitude(greater_magnitude(greatest, upper), lower);
            upper = transform_row(upper);
            lower = transform_row(lower);
        }
        store_rows(upper, lower, y, samples, pitch);
    }
    return greatest;
}

bool jpeg_transform_block_pairs(JpegBlockPair *block_pairs, size_t count,
                                const JpegBlockPair *quantizers, uint8_t *samples, size_t pitch) {
    const __m256i *factors = (const __m256i *)quantizers->values;
    __m256i greatest = _mm256_setzero_si256();
    for (size_t i = 0; i < count; i++, samples += JPEG_BLOCK_PAIR_WIDTH) {
        __m256i *block_pair = (__m256i *)block_pairs[i].values;
        __m256i high = block_pair[2] | block_pair[3] | block_pair[4] | block_pair[5] |
                       block_pair[6] | block_pair[7];
        greatest = _mm256_testz_si256(high, high)
                       ? transform_block_pair(block_pair, factors, true, samples, pitch, greatest)
                       : transform_block_pair(block_pair, factors, false, samples, pitch, greatest);
    }
    __m256i excess = _mm256_subs_epu16(greatest, _mm256_set1_epi16(MAX_MAGNITUDE));
    return _mm256_testz_si256(excess, excess);
}
