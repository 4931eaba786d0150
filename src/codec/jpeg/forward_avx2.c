// This file turns pixels into quantized coefficients, with the integer arithmetic that
// libjpeg-turbo uses by default.
#include <immintrin.h>
#include <pthread.h>
#include <string.h>

#include "codec/jpeg/write_avx2.h"

enum {
    // A load reads 16 bytes, although 4 pixels of RGB need only 12.
    OVERREAD_PIXELS = 2,
};

SHARED_INLINE __m256i pair_of(int low, int high) {
    return _mm256_set1_epi32((int)((uint32_t)(uint16_t)high << 16 | (uint16_t)low));
}

SHARED_INLINE __m256i twice(const void *half) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(half));
}

SHARED_INLINE __m256i sum_of_products(__m256i a, __m256i a_weights, __m256i b, __m256i b_weights) {
    return _mm256_add_epi32(_mm256_madd_epi16(a, a_weights), _mm256_madd_epi16(b, b_weights));
}

typedef struct {
    __m256i luma, cb, cr;
} YCbCr;

// Converts four pixels at `low` and four at `high` to 32-bit YCbCr. JFIF's weights need 16 bits
// without a sign, but the multiplication is signed. Green's weight is therefore split in two, and
// the chroma weights are negated.
SHARED_INLINE YCbCr convert_eight(const uint8_t *low, const uint8_t *high, char step) {
    __m256i bytes = _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
#define WITH_GREEN(first, i) (char)((i)*step + (first)), -1, (char)((i)*step + 1), -1
#define PICK(first)                                                                                \
    _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(                                        \
                                   _mm_setr_epi8(WITH_GREEN(first, 0), WITH_GREEN(first, 1),       \
                                                 WITH_GREEN(first, 2), WITH_GREEN(first, 3))))
    __m256i red = PICK(0), blue = PICK(2);
#undef PICK
#undef WITH_GREEN
    __m256i under_half = _mm256_set1_epi32((1 << 15) - 1);
    __m256i luma = sum_of_products(red, pair_of(19595, 22086), blue, pair_of(7471, 16384));
    __m256i cb = sum_of_products(red, pair_of(11059, 21709), blue, pair_of(-32768, 0));
    __m256i cr = sum_of_products(red, pair_of(-32768, 27439), blue, pair_of(5329, 0));
    return (YCbCr){
        .luma = _mm256_srai_epi32(
            _mm256_add_epi32(luma, _mm256_set1_epi32((1 << 15) - (JPEG_MID_GREY << 16))), 16),
        .cb = _mm256_srai_epi32(_mm256_sub_epi32(under_half, cb), 16),
        .cr = _mm256_srai_epi32(_mm256_sub_epi32(under_half, cr), 16)};
}

SHARED_INLINE YCbCr convert_sixteen(const uint8_t *pixels, size_t channels) {
    YCbCr a = convert_eight(pixels, pixels + 8 * channels, (char)channels);
    YCbCr b = convert_eight(pixels + 4 * channels, pixels + 12 * channels, (char)channels);
    return (YCbCr){.luma = _mm256_packs_epi32(a.luma, b.luma),
                   .cb = _mm256_packs_epi32(a.cb, b.cb),
                   .cr = _mm256_packs_epi32(a.cr, b.cr)};
}

SHARED_INLINE void store(int16_t *to, __m256i samples) {
    _mm256_store_si256((__m256i *)to, samples);
}

// Returns `pixels` pixels of row `y`, copied into `room` if they come near the right edge. The last
// row and column repeat beyond the image.
SHARED_INLINE const uint8_t *padded_row(const Image *image, size_t left, size_t y, size_t pixels,
                                        size_t channels, uint8_t *room) {
    const uint8_t *row = image_row(image, min_size(y, image->shape.height - 1)) + left * channels;
    size_t there = image->shape.width - left;
    if (there >= pixels + OVERREAD_PIXELS)
        return row;
    memcpy(room, row, there * channels);
    for (size_t x = there; x < pixels; x++)
        memcpy(room + x * channels, row + (there - 1) * channels, channels);
    return room;
}

// Averages the chroma of 2x2 pixels. Halves are rounded down and up in alternate columns.
SHARED_INLINE void store_halved(int16_t *cb, int16_t *cr, YCbCr upper, YCbCr lower) {
    __m256i sums = _mm256_hadd_epi16(_mm256_add_epi16(upper.cb, lower.cb),
                                     _mm256_add_epi16(upper.cr, lower.cr));
    __m256i means =
        _mm256_permute4x64_epi64(_mm256_srai_epi16(_mm256_add_epi16(sums, pair_of(1, 2)), 2), 0xd8);
    _mm256_storeu2_m128i((__m128i *)cr, (__m128i *)cb, means);
}

SHARED_INLINE void take_samples(const Image *image, bool is_halved, size_t left, size_t top,
                                size_t pixels, size_t channels, JpegSamples *planes) {
    uint8_t rooms[2][(JPEG_SPAN_PIXELS + OVERREAD_PIXELS) * MAX_CHANNELS];
    for (size_t y = 0; y < JPEG_BLOCK_SIDE && !is_halved; y++) {
        const uint8_t *row = padded_row(image, left, top + y, pixels, channels, rooms[0]);
        for (size_t x = 0; x < pixels; x += JPEG_PAIR_PIXELS, row += JPEG_PAIR_PIXELS * channels) {
            if (channels < 3) {
                __m256i grey = channels == 1
                                   ? _mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)row))
                                   : _mm256_and_si256(_mm256_loadu_si256((const __m256i *)row),
                                                      _mm256_set1_epi16(UINT8_MAX));
                store(planes[0].rows[y] + x,
                      _mm256_sub_epi16(grey, _mm256_set1_epi16(JPEG_MID_GREY)));
                continue;
            }
            YCbCr colours = convert_sixteen(row, channels);
            store(planes[0].rows[y] + x, colours.luma);
            store(planes[1].rows[y] + x, colours.cb);
            store(planes[2].rows[y] + x, colours.cr);
        }
    }
    for (size_t y = 0; y < JPEG_BLOCK_SIDE && is_halved && channels >= 3; y++) {
        // Below the image, chroma repeats its own last row, which is made from two rows of pixels.
        size_t first = min_size(top + 2 * y, (image->shape.height - 1) / 2 * 2);
        const uint8_t *above = padded_row(image, left, first, pixels, channels, rooms[0]);
        const uint8_t *below = padded_row(image, left, first + 1, pixels, channels, rooms[1]);
        for (size_t x = 0; x < pixels; x += JPEG_PAIR_PIXELS) {
            YCbCr upper = convert_sixteen(above + x * channels, channels),
                  lower = convert_sixteen(below + x * channels, channels);
            store(planes[0].rows[2 * y] + x, first == top + 2 * y ? upper.luma : lower.luma);
            store(planes[0].rows[2 * y + 1] + x, lower.luma);
            store_halved(planes[1].rows[y] + x / 2, planes[2].rows[y] + x / 2, upper, lower);
        }
    }
}

void jpeg_take_samples(const Image *image, JpegLayout layout, size_t left, size_t top,
                       size_t pixels, JpegSamples components[JPEG_COMPONENTS]) {
    bool is_halved = layout.luma_across == 2;
    if (image->shape.channels == 1)
        take_samples(image, false, left, top, pixels, 1, components);
    else if (image->shape.channels == 2)
        take_samples(image, false, left, top, pixels, 2, components);
    else if (image->shape.channels == 3)
        take_samples(image, is_halved, left, top, pixels, 3, components);
    else
        take_samples(image, is_halved, left, top, pixels, 4, components);
}

// These shuffle masks put a block into zigzag order. There is one for each quarter of that order
// and each pair of rows.
static int8_t zigzag_picks[4][4][16];

static void find_zigzag_picks(void) {
    memset(zigzag_picks, -1, sizeof zigzag_picks);
    for (unsigned row = 0; row < JPEG_BLOCK_SIDE; row++)
        for (unsigned column = 0; column < JPEG_BLOCK_SIDE; column++) {
            unsigned index = jpeg_zigzag_index(row, column);
            zigzag_picks[index / 16][row / 2][index % 16] =
                (int8_t)(row % 2 * 8 + jpeg_index_of_column(column));
        }
}

// The divisor is 8q, for a quantizer q. If 2^bits is at least q, multiplying by a 16-bit factor and
// shifting divides by q exactly.
void jpeg_prepare_dividers(const JpegCoding *coding, JpegDividers *dividers) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_zigzag_picks);
    for (unsigned i = 0; i < JPEG_BLOCK; i++) {
        unsigned position =
            i / JPEG_BLOCK_SIDE * JPEG_BLOCK_SIDE + jpeg_index_of_column(i % JPEG_BLOCK_SIDE);
        unsigned quantizer = coding->divisors[i] / 8,
                 bits = 31 - (unsigned)__builtin_clz(2 * quantizer - 1);
        dividers->halves[position] = (uint16_t)(4 * quantizer);
        dividers->factors[position] = (uint16_t)((1u << (15 + bits)) / quantizer + 1);
        dividers->scales[position] = (uint16_t)(1u << (14 - bits));
    }
}

// Returns the weights of samples `first` and `first` + 1, for every second frequency from
// `frequency` on.
SHARED_INLINE __m256i row_weights(unsigned first, unsigned frequency) {
#define OF(k)                                                                                      \
    (short)jpeg_weight(first, frequency + (k)), (short)jpeg_weight(first + 1, frequency + (k))
    return _mm256_setr_epi16(OF(0), OF(2), OF(4), OF(6), OF(0), OF(2), OF(4), OF(6));
#undef OF
}

SHARED_INLINE __m256i descaled(__m256i a, __m256i b, int shift) {
    __m256i half = _mm256_set1_epi32(1 << (shift - 1));
    return _mm256_packs_epi32(_mm256_srai_epi32(_mm256_add_epi32(a, half), shift),
                              _mm256_srai_epi32(_mm256_add_epi32(b, half), shift));
}

SHARED_INLINE __m256i transform_row(__m256i row) {
    __m256i mirrored = _mm256_shuffle_epi8(
        row, twice((const int8_t[]){14, 15, 12, 13, 10, 11, 8, 9, 6, 7, 4, 5, 2, 3, 0, 1}));
    __m256i sums = _mm256_add_epi16(row, mirrored), differences = _mm256_sub_epi16(row, mirrored);
    return descaled(sum_of_products(_mm256_shuffle_epi32(sums, 0), row_weights(0, 0),
                                    _mm256_shuffle_epi32(sums, 0x55), row_weights(2, 0)),
                    sum_of_products(_mm256_shuffle_epi32(differences, 0), row_weights(0, 1),
                                    _mm256_shuffle_epi32(differences, 0x55), row_weights(2, 1)),
                    JPEG_WEIGHT_BITS - 2);
}

SHARED_INLINE __m256i quantize(__m256i values, const JpegDividers *dividers, size_t first) {
    __m256i sizes = _mm256_add_epi16(_mm256_abs_epi16(values), twice(dividers->halves + first));
    sizes = _mm256_mulhi_epu16(_mm256_and_si256(sizes, _mm256_set1_epi16(-8)),
                               twice(dividers->factors + first));
    return _mm256_sign_epi16(_mm256_mulhi_epu16(sizes, twice(dividers->scales + first)), values);
}

void jpeg_transform_pair(const int16_t *samples, const JpegDividers *dividers,
                         JpegBlockPair *pair) {
    // The indices of `folded` choose sums or differences, then a pair of rows, then half of the
    // columns.
    __m256i rows[JPEG_BLOCK_SIDE], folded[2][2][2];
#pragma GCC unroll 8
    for (size_t y = 0; y < JPEG_BLOCK_SIDE; y++)
        rows[y] =
            transform_row(_mm256_load_si256((const __m256i *)(samples + y * JPEG_SPAN_PIXELS)));
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        size_t y = i % 2 * 2;
        __m256i a =
            i / 2 ? _mm256_sub_epi16(rows[y], rows[7 - y]) : _mm256_add_epi16(rows[y], rows[7 - y]);
        __m256i b = i / 2 ? _mm256_sub_epi16(rows[y + 1], rows[6 - y])
                          : _mm256_add_epi16(rows[y + 1], rows[6 - y]);
        folded[i / 2][i % 2][0] = _mm256_unpacklo_epi16(a, b);
        folded[i / 2][i % 2][1] = _mm256_unpackhi_epi16(a, b);
    }
#pragma GCC unroll 8
    for (unsigned k = 0; k < JPEG_BLOCK_SIDE; k++) {
        __m256i outer = pair_of(jpeg_weight(0, k), jpeg_weight(1, k)),
                inner = pair_of(jpeg_weight(2, k), jpeg_weight(3, k));
        __m256i values =
            descaled(sum_of_products(folded[k % 2][0][0], outer, folded[k % 2][1][0], inner),
                     sum_of_products(folded[k % 2][0][1], outer, folded[k % 2][1][1], inner),
                     JPEG_WEIGHT_BITS + 2);
        store(pair->rows[k][0], rows[k] = quantize(values, dividers, (size_t)k * JPEG_BLOCK_SIDE));
    }
    uint64_t zeros[2] = {0};
#pragma GCC unroll 4
    for (size_t quarter = 0; quarter < 4; quarter++) {
        __m256i picked = _mm256_setzero_si256();
#pragma GCC unroll 4
        for (size_t two = 0; two < 4; two++)
            picked = _mm256_or_si256(
                picked, _mm256_shuffle_epi8(_mm256_packs_epi16(rows[2 * two], rows[2 * two + 1]),
                                            twice(zigzag_picks[quarter][two])));
        uint64_t bits =
            (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(picked, _mm256_setzero_si256()));
        zeros[0] |= (bits & UINT16_MAX) << 16 * quarter;
        zeros[1] |= bits >> 16 << 16 * quarter;
    }
    pair->nonzero[0] = ~zeros[0];
    pair->nonzero[1] = ~zeros[1];
}
