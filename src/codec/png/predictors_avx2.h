// These functions compute PNG's predictors for 32 bytes at once. The writer and the reader both use
// them.
#pragma once

#include "cpu/vectors_avx2.h"

// `rise` is the distance from the corner up to the greater neighbour, and `fall` is the distance
// down to the lesser. Paeth picks the greater if 2 * fall <= rise, the lesser if 2 * rise <= fall,
// and otherwise the corner.
SHARED_INLINE __m256i paeth(__m256i left, __m256i above, __m256i corner) {
    __m256i greater = _mm256_max_epu8(left, above), lesser = _mm256_min_epu8(left, above);
    __m256i rise = _mm256_subs_epu8(greater, corner), fall = _mm256_subs_epu8(corner, lesser);
    __m256i goes_up = _mm256_cmpeq_epi8(_mm256_min_epu8(fall, _mm256_subs_epu8(rise, fall)), fall);
    __m256i goes_down =
        _mm256_cmpeq_epi8(_mm256_min_epu8(rise, _mm256_subs_epu8(fall, rise)), rise);
    return _mm256_sub_epi8(_mm256_add_epi8(corner, goes_up & rise), goes_down & fall);
}

// Returns the average, rounded down.
SHARED_INLINE __m256i average(__m256i left, __m256i above) {
    return _mm256_sub_epi8(_mm256_avg_epu8(left, above), (left ^ above) & _mm256_set1_epi8(1));
}
