// This file converts a JPEG's planes to RGB, 32 pixels at a time. The even pixels are in one
// vector, and the odd pixels in another.
#include <string.h>

#include "codec/jpeg/steps_avx2.h"

enum {
    STEP = VECTOR_BYTES, // pixels
    ONE = 1 << 16,
};

typedef struct {
    __m256i even, odd;
} SampleVectors;

SHARED_INLINE SampleVectors split_bytes(const uint8_t *bytes, int16_t offset) {
    __m256i both = load_vector(bytes), offsets = _mm256_set1_epi16(offset);
    return (SampleVectors){_mm256_add_epi16(both & _mm256_set1_epi16(UINT8_MAX), offsets),
                           _mm256_add_epi16(_mm256_srli_epi16(both, 8), offsets)};
}

// Upsamples chroma vertically, mixing three parts of the nearer row with one part of the farther.
// It also repeats the first and the last column outward, for the horizontal pass.
static void blend_rows(const uint8_t *nearer, const uint8_t *farther, size_t count, int16_t offset,
                       int16_t *columns) {
    for (size_t x = 0; x < count; x += LANE_BYTES) {
        __m256i own = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(nearer + x)));
        __m256i other = _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)(farther + x)));
        __m256i sum = _mm256_add_epi16(_mm256_add_epi16(own, other), _mm256_add_epi16(own, own));
        store_vector((uint8_t *)(columns + x), _mm256_add_epi16(sum, _mm256_set1_epi16(offset)),
                     false);
    }
    columns[-1] = columns[0];
    columns[count] = columns[count - 1];
}

SHARED_INLINE SampleVectors widen(const int16_t *columns, __m256i odd_rounding) {
    __m256i own = load_vector((const uint8_t *)columns);
    own = _mm256_add_epi16(own, _mm256_add_epi16(own, own));
    __m256i even = _mm256_add_epi16(own, load_vector((const uint8_t *)(columns - 1)));
    __m256i odd = _mm256_add_epi16(own, load_vector((const uint8_t *)(columns + 1)));
    return (SampleVectors){_mm256_srai_epi16(even, 4),
                           _mm256_srai_epi16(_mm256_add_epi16(odd, odd_rounding), 4)};
}

// Adds chroma times `weight`, a fixed-point number from 1 to 2, to luma. The weight loses its last
// bit, which changes the result for none of the 256 chroma values.
SHARED_INLINE __m256i add_weighted(__m256i luma, __m256i chroma, int weight) {
    __m256i fraction =
        _mm256_mulhrs_epi16(chroma, _mm256_set1_epi16((int16_t)((weight - ONE) / 2)));
    return _mm256_add_epi16(_mm256_add_epi16(luma, chroma), fraction);
}

SHARED_INLINE __m256i green_of_pairs(__m256i pairs) {
    const int32_t weights = (JPEG_GREEN_OF_CR + ONE) << 16 | (uint16_t)JPEG_GREEN_OF_CB;
    __m256i sums = _mm256_madd_epi16(pairs, _mm256_set1_epi32(weights));
    return _mm256_srai_epi32(_mm256_add_epi32(sums, _mm256_set1_epi32(ONE / 2)), 16);
}

SHARED_INLINE __m256i green(__m256i luma, __m256i cb, __m256i cr) {
    return _mm256_add_epi16(_mm256_sub_epi16(luma, cr),
                            _mm256_packs_epi32(green_of_pairs(_mm256_unpacklo_epi16(cb, cr)),
                                               green_of_pairs(_mm256_unpackhi_epi16(cb, cr))));
}

// Two RGB pixels make three 16-bit words. This builds word number `rank` for each of a lane's eight
// pixel pairs. Word 3 i + rank of the row goes to position (3 i + rank) % 8, so no two collide.
SHARED_INLINE __m256i arranged_words(__m256i first_bytes, __m256i second_bytes, int rank) {
#define SOURCE(position) (short)(0x0800 + 0x0101 * (3 * (8 + (position)-rank) % 8))
    __m128i order = _mm_setr_epi16(SOURCE(0), SOURCE(1), SOURCE(2), SOURCE(3), SOURCE(4), SOURCE(5),
                                   SOURCE(6), SOURCE(7));
    return _mm256_shuffle_epi8(_mm256_packus_epi16(first_bytes, second_bytes),
                               _mm256_set_m128i(order, order));
}

SHARED_INLINE void store_in_turn(__m256i first, __m256i second, __m256i third, uint8_t *rgb) {
    __m256i words = _mm256_blend_epi16(_mm256_blend_epi16(first, second, 0x92), third, 0x24);
    _mm256_storeu2_m128i((__m128i *)(rgb + 3 * STEP / 2), (__m128i *)rgb, words);
}

SHARED_INLINE void store_pixels(SampleVectors reds, SampleVectors greens, SampleVectors blues,
                                uint8_t *rgb) {
    __m256i first = arranged_words(reds.even, greens.even, 0);
    __m256i second = arranged_words(blues.even, reds.odd, 1);
    __m256i third = arranged_words(greens.odd, blues.odd, 2);
    store_in_turn(first, second, third, rgb);
    store_in_turn(third, first, second, rgb + LANE_BYTES);
    store_in_turn(second, third, first, rgb + 2ul * LANE_BYTES);
}

SHARED_INLINE void store_ycbcr(SampleVectors luma, SampleVectors cb, SampleVectors cr,
                               uint8_t *rgb) {
    store_pixels(
        (SampleVectors){add_weighted(luma.even, cr.even, JPEG_RED_OF_CR),
                        add_weighted(luma.odd, cr.odd, JPEG_RED_OF_CR)},
        (SampleVectors){green(luma.even, cb.even, cr.even), green(luma.odd, cb.odd, cr.odd)},
        (SampleVectors){add_weighted(luma.even, cb.even, JPEG_BLUE_OF_CB),
                        add_weighted(luma.odd, cb.odd, JPEG_BLUE_OF_CB)},
        rgb);
}

static void interleave_pixels(JpegRows rows, size_t width, uint8_t *rgb) {
    uint8_t tail[3 * STEP];
    for (size_t x = 0; x < width; x += STEP)
        store_pixels(split_bytes(rows.luma + x, 0), split_bytes(rows.nearer[0] + x, 0),
                     split_bytes(rows.nearer[1] + x, 0), x + STEP <= width ? rgb + 3 * x : tail);
    memcpy(rgb + 3 * (width - width % STEP), tail, 3 * (width % STEP));
}

// Converts one row to RGB. Chroma comes from `columns` if that is not NULL, and otherwise from
// `rows`.
SHARED_INLINE void mix_pixels(JpegRows rows, int16_t *const *columns, __m256i odd_rounding,
                              size_t width, uint8_t *rgb) {
    uint8_t tail[3 * STEP];
    for (size_t x = 0; x < width; x += STEP) {
        prefetch_ahead(rgb + 3 * x);
        prefetch_ahead(rgb + 3 * x + CACHE_LINE);
        SampleVectors chroma[2];
#pragma GCC unroll 2
        for (size_t i = 0; i < 2; i++)
            chroma[i] = columns ? widen(columns[i] + x / 2, odd_rounding)
                                : split_bytes(rows.nearer[i] + x, -JPEG_MID_GREY);
        store_ycbcr(split_bytes(rows.luma + x, 0), chroma[0], chroma[1],
                    x + STEP <= width ? rgb + 3 * x : tail);
    }
    memcpy(rgb + 3 * (width - width % STEP), tail, 3 * (width % STEP));
}

void jpeg_mix_row(JpegRows rows, JpegLayout layout, size_t width, int16_t *scratch, uint8_t *rgb) {
    if (layout.is_rgb) {
        interleave_pixels(rows, width, rgb);
        return;
    }
    if (layout.luma_across == 1) {
        mix_pixels(rows, NULL, _mm256_setzero_si256(), width, rgb);
        return;
    }
    // The rounding terms are in sixteenths, and alternate between even and odd pixels as libjpeg's
    // do. Each pixel sums four column values, so each of those carries a quarter of the term.
    int even_rounding = layout.luma_down == 2 ? 8 : 4, odd_rounding = layout.luma_down == 2 ? 7 : 8;
    size_t count = divide_up(width, 2);
    int16_t *columns[2];
    for (size_t i = 0; i < 2; i++) {
        columns[i] = scratch + LANE_BYTES + i * (round_up(count, LANE_BYTES) + LANE_BYTES);
        blend_rows(rows.nearer[i], rows.farther[i], count,
                   (int16_t)(even_rounding / 4 - 4 * JPEG_MID_GREY), columns[i]);
    }
    mix_pixels(rows, columns, _mm256_set1_epi16((int16_t)(odd_rounding - even_rounding)), width,
               rgb);
}
