// Means of 2x2 blocks, a vector at a time: plain, without no-data, and weighed by alpha or a mask.
#pragma once

#include "cpu/vectors_avx2.h"
#include "kernels/pyramid_blend.h"

// The samples of a block lie at the same position in all four vectors.
typedef struct {
    __m256i a, b, c, d;
} VectorBlocks;

// A mean of two rounded means is 1 too large if a pair's sum and the sum of the means are both odd.
SHARED_INLINE __m256i box_of_ranks(VectorBlocks in, size_t bytes) {
#define MEAN(x, y) (bytes == 1 ? _mm256_avg_epu8(x, y) : _mm256_avg_epu16(x, y))
    __m256i upper = MEAN(in.a, in.b), lower = MEAN(in.c, in.d);
    __m256i ones = bytes == 1 ? _mm256_set1_epi8(1) : _mm256_set1_epi16(1);
    __m256i excess = ((in.a ^ in.b) | (in.c ^ in.d)) & (upper ^ lower) & ones;
    // No sample borrows from its neighbour, so the lane width of this subtraction does not matter.
    return _mm256_sub_epi16(MEAN(upper, lower), excess);
#undef MEAN
}

SHARED_INLINE VectorBlocks ranks_of(VectorBlocks in, __m256i signs) {
    return (VectorBlocks){
        .a = in.a ^ signs, .b = in.b ^ signs, .c = in.c ^ signs, .d = in.d ^ signs};
}

SHARED_INLINE __m256i equal_lanes(size_t bytes, __m256i a, __m256i b) {
    return bytes == 1   ? _mm256_cmpeq_epi8(a, b)
           : bytes == 2 ? _mm256_cmpeq_epi16(a, b)
                        : _mm256_cmpeq_epi32(a, b);
}

SHARED_INLINE bool is_zero(__m256i vector) {
    return _mm256_testz_si256(vector, vector);
}

// This is a NarrowNoData in every lane. AVX2 compares with sign, so `offset` and `limit` are moved
// by 2^31.
typedef struct {
    __m256i value; // These are the bits of an integer's no-data value.
    __m256i shift, offset, limit, neighbour;
} VectorNoData;

SHARED_INLINE VectorNoData vector_nodata(NarrowNoData narrow, size_t bytes) {
    const uint32_t half = UINT32_C(1) << 31;
    return (VectorNoData){.value = repeat_bits(narrow.rank ^ narrow.sign, bytes),
                          .shift = repeat_bits(narrow.scale / 2, 4),
                          .offset = repeat_bits(half - narrow.first, 4),
                          .limit = repeat_bits(half + narrow.span + 1, 4),
                          .neighbour = repeat_bits(narrow.neighbour, bytes)};
}

// Marks the samples that are no-data. Samples of 4 bytes are f32.
SHARED_INLINE __m256i gaps_in(const VectorNoData *nodata, size_t bytes, __m256i samples) {
    if (bytes < 4)
        return equal_lanes(bytes, samples, nodata->value);
    return _mm256_cmpgt_epi32(
        nodata->limit, _mm256_add_epi32(_mm256_sllv_epi32(samples, nodata->shift), nodata->offset));
}

SHARED_INLINE VectorBlocks gaps_in_blocks(const VectorNoData *nodata, size_t bytes,
                                          VectorBlocks in) {
    return (VectorBlocks){.a = gaps_in(nodata, bytes, in.a),
                          .b = gaps_in(nodata, bytes, in.b),
                          .c = gaps_in(nodata, bytes, in.c),
                          .d = gaps_in(nodata, bytes, in.d)};
}

// Divides words of under 2^20 by words of under 2^12, and rounds half up. The quotient in f32 is
// too precise to cross a whole number.
SHARED_INLINE __m256i rounded_quotients(__m256i sums, __m256i totals) {
    return _mm256_cvttps_epi32(
        _mm256_cvtepi32_ps(_mm256_add_epi32(sums, _mm256_srli_epi32(totals, 1))) /
        _mm256_cvtepi32_ps(totals));
}

// `valid` holds 0 in place of each gap. Where `counts` is 0, the result is arbitrary.
SHARED_INLINE __m256i means_of_ranks(VectorBlocks valid, __m256i counts, size_t bytes) {
    __m256i means = _mm256_setzero_si256(), low = _mm256_set1_epi32((1 << 8 * bytes) - 1);
#pragma GCC unroll 4
    for (int shift = 0; shift < 32; shift += 8 * (int)bytes) {
#define PART(vector) (_mm256_srli_epi32(vector, shift) & low)
        __m256i sums = _mm256_add_epi32(_mm256_add_epi32(PART(valid.a), PART(valid.b)),
                                        _mm256_add_epi32(PART(valid.c), PART(valid.d)));
        means |= _mm256_slli_epi32(rounded_quotients(sums, PART(counts)) & low, shift);
#undef PART
    }
    return means;
}

// This is the vector form of float_mean, with the same conditions as means_of_ranks.
SHARED_INLINE __m256i means_of_floats(VectorBlocks valid, __m256i counts) {
#define WIDE(vector, half) _mm256_cvtps_pd(_mm256_extractf128_ps((__m256)(vector), half))
#define MEANS(half)                                                                                \
    _mm256_cvtpd_ps((0.0 + WIDE(valid.a, half) + WIDE(valid.b, half) + WIDE(valid.c, half) +       \
                     WIDE(valid.d, half)) /                                                        \
                    _mm256_cvtepi32_pd(_mm256_extracti128_si256(counts, half)))
    return (__m256i)_mm256_set_m128(MEANS(1), MEANS(0));
#undef MEANS
#undef WIDE
}

// Returns the means without no-data, given the plain means `box`. For f32, `signs` is zero.
SHARED_INLINE __m256i box_of_valid(const VectorNoData *nodata, size_t bytes, __m256i signs,
                                   VectorBlocks in, __m256i box) {
    VectorBlocks gaps = gaps_in_blocks(nodata, bytes, in);
    __m256i any = gaps.a | gaps.b | gaps.c | gaps.d, all = gaps.a & gaps.b & gaps.c & gaps.d;
    if (is_zero(any | gaps_in(nodata, bytes, box)))
        return box;
    if (!is_zero(any ^ all)) {
        VectorBlocks ranks = ranks_of(in, signs);
        VectorBlocks valid = {.a = ranks.a & ~gaps.a,
                              .b = ranks.b & ~gaps.b,
                              .c = ranks.c & ~gaps.c,
                              .d = ranks.d & ~gaps.d};
        __m256i ones = repeat_bits(1, bytes);
        __m256i counts = (ones & ~gaps.a) + (ones & ~gaps.b) + (ones & ~gaps.c) + (ones & ~gaps.d);
        __m256i means =
            bytes == 4 ? means_of_floats(valid, counts) : means_of_ranks(valid, counts, bytes);
        box = _mm256_blendv_epi8(box, means ^ signs, any);
    }
    box = _mm256_blendv_epi8(box, nodata->neighbour, gaps_in(nodata, bytes, box));
    return _mm256_blendv_epi8(box, in.a, all);
}

// Averages pixels of four bytes, of which the last is alpha or a mask.
SHARED_INLINE __m256i weighted_words(VectorBlocks in, bool is_mask) {
    // Each of these holds one channel of two pixels in a word, as 16-bit numbers.
#define PAIRS(one, other, channel)                                                                 \
    (_mm256_blend_epi16(_mm256_srli_epi32(one, 8 * (channel)),                                     \
                        (channel) == 3 ? _mm256_srli_epi32(other, 8)                               \
                                       : _mm256_slli_epi32(other, (16 - 8 * (channel)) & 31),      \
                        0xaa) &                                                                    \
     _mm256_set1_epi16(0xff))
    __m256i upper = PAIRS(in.a, in.b, 3), lower = PAIRS(in.c, in.d, 3), ones = _mm256_set1_epi16(1);
    if (is_mask) {
        upper = _mm256_min_epu16(upper, ones);
        lower = _mm256_min_epu16(lower, ones);
    }
    __m256i totals = _mm256_madd_epi16(_mm256_add_epi16(upper, lower), ones);
    __m256i is_clear = _mm256_cmpeq_epi32(totals, _mm256_setzero_si256());
    __m256i last = _mm256_srli_epi32(_mm256_add_epi32(totals, _mm256_set1_epi32(2)), 2);
    if (is_mask)
        last = ~is_clear;
#define MEANS(channel)                                                                             \
    _mm256_slli_epi32(                                                                             \
        rounded_quotients(_mm256_add_epi32(_mm256_madd_epi16(PAIRS(in.a, in.b, channel), upper),   \
                                           _mm256_madd_epi16(PAIRS(in.c, in.d, channel), lower)),  \
                          totals),                                                                 \
        8 * (channel))
    return _mm256_blendv_epi8(MEANS(0) | MEANS(1) | MEANS(2) | _mm256_slli_epi32(last, 24),
                              is_mask ? in.a : box_of_ranks(in, 1), is_clear);
#undef MEANS
#undef PAIRS
}

// Does the same for pixels of two bytes, by putting a zero before each byte.
SHARED_INLINE __m256i weighted_half_words(VectorBlocks in, bool is_mask) {
    __m256i zero = _mm256_setzero_si256();
#define MEANS(unpack)                                                                              \
    _mm256_srli_epi16(weighted_words((VectorBlocks){unpack(zero, in.a), unpack(zero, in.b),        \
                                                    unpack(zero, in.c), unpack(zero, in.d)},       \
                                     is_mask),                                                     \
                      8)
    return _mm256_packus_epi16(MEANS(_mm256_unpacklo_epi8), MEANS(_mm256_unpackhi_epi8));
#undef MEANS
}
