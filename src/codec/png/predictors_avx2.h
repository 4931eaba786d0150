// PNG's predictors on 32 bytes at once, for writing and reading alike.
#pragma once

#include "cpu/vectors_avx2.h"

// With `rise` and `fall` the distances from the corner up to the greater and down to the lesser
// neighbour, Paeth picks the greater if 2 fall <= rise, the lesser if 2 rise <= fall, else the
// corner.
SHARED_INLINE __m256i paeth(__m256i left, __m256i above, __m256i corner) {
    __m256i greater = _mm256_max_epu8(left, above), lesser = _mm256_min_epu8(left, above);
    __m256i rise = _mm256_subs_epu8(greater, corner), fall = _mm256_subs_epu8(corner, lesser);
    __m256i goes_up = _mm256_cmpeq_epi8(_mm256_min_epu8(fall, _mm256_subs_epu8(rise, fall)), fall);
    __m256i goes_down =
        _mm256_cmpeq_epi8(_mm256_min_epu8(rise, _mm256_subs_epu8(fall, rise)), rise);
    return _mm256_sub_epi8(_mm256_add_epi8(corner, goes_up & rise), goes_down & fall);
}

// Rounded down.
SHARED_INLINE __m256i average(__m256i left, __m256i above) {
    return _mm256_sub_epi8(_mm256_avg_epu8(left, above), (left ^ above) & _mm256_set1_epi8(1));
}
