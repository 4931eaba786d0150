// The AVX2 steps of the PNG encoder share these declarations.
#pragma once

#include "codec/png/encode_steps.h"
#include "cpu/vectors_avx2.h"

uint64_t png_probe_filters_avx2(PngRow row, PngProbes probes);
void png_filter_avx2(PngRow row, PngFilter filter, size_t x, size_t end, uint8_t *target);
void png_find_runs_avx2(Strip *strip);
void png_count_literals_avx2(const Strip *strip, bool is_sampled, uint32_t *counts);

// Returns the 32 mask bits of the vector that starts at byte `at`.
SHARED_INLINE uint32_t bits_at(const uint64_t *bits, size_t at) {
    uint32_t own;
    memcpy(&own, (const uint8_t *)bits + at / 8, sizeof own);
    return own;
}

// Expands each set bit to a byte of 0xff, and each clear bit to 0.
SHARED_INLINE __m256i set_bits_as_bytes(uint32_t bits) {
    const int64_t each_byte = 0x0101010101010101;
    __m256i spread =
        _mm256_shuffle_epi8(_mm256_set1_epi32((int)bits),
                            _mm256_setr_epi64x(0, each_byte, 2 * each_byte, 3 * each_byte));
    __m256i own_bit = _mm256_set1_epi64x((int64_t)0x8040201008040201);
    return _mm256_cmpeq_epi8(spread & own_bit, own_bit);
}

// Shifts the small values, from -32 to 31, into the range from 0 to 63.
SHARED_INLINE __m256i add_bias(__m256i bytes) {
    return _mm256_add_epi8(bytes, _mm256_set1_epi8(PNG_SMALL_BIAS));
}
