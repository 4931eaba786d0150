// The 2x2 filters. Shuffles split each row into its even and odd pixels, whatever their size, and
// the filter then works on four vectors in which the samples of a block lie at the same position.
#include "cpu/pyramid.h"
#include "cpu/pyramid_area_avx2.h"
#include "cpu/pyramid_blend_avx2.h"
#include "cpu/pyramid_resample_avx2.h"
#include "cpu/vectors_avx2.h"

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

SHARED_INLINE __m256i extreme_rank(Filter filter, size_t bytes, __m256i a, __m256i b) {
    if (filter == FILTER_MIN)
        return bytes == 1 ? _mm256_min_epu8(a, b) : _mm256_min_epu16(a, b);
    return bytes == 1 ? _mm256_max_epu8(a, b) : _mm256_max_epu16(a, b);
}

SHARED_INLINE __m256i same_pixels(size_t bytes, __m256i a, __m256i b) {
    return bytes == 1   ? _mm256_cmpeq_epi8(a, b)
           : bytes == 2 ? _mm256_cmpeq_epi16(a, b)
                        : _mm256_cmpeq_epi32(a, b);
}

// This is the vector form of commonest_pixel. Its tests come in reverse order, since a later blend
// overrides an earlier one.
SHARED_INLINE __m256i commonest_pixels(VectorBlocks in, size_t bytes) {
#define SAME(one, other) same_pixels(bytes, in.one, in.other)
    __m256i chosen = _mm256_blendv_epi8(in.a, in.c, SAME(c, d));
    chosen = _mm256_blendv_epi8(chosen, in.b, SAME(b, c) | SAME(b, d));
    return _mm256_blendv_epi8(chosen, in.a, SAME(a, b) | SAME(a, c) | SAME(a, d));
#undef SAME
}

// `bytes` is the size of a sample, or for FILTER_MODE of a pixel. With FILTER_BOX, 4 bytes means
// f32.
SHARED_INLINE __m256i filter_blocks(Filter filter, size_t bytes, __m256i signs, VectorBlocks in) {
    if (filter == FILTER_NEAREST)
        return in.a;
    if (filter == FILTER_MODE)
        return commonest_pixels(in, bytes);
    if (bytes == 4)
        return (__m256i)BOX_OF_FLOATS((__m256)in.a, (__m256)in.b, (__m256)in.c, (__m256)in.d);
    VectorBlocks ranks = {
        .a = in.a ^ signs, .b = in.b ^ signs, .c = in.c ^ signs, .d = in.d ^ signs};
    if (filter == FILTER_BOX)
        return box_of_ranks(ranks, bytes) ^ signs;
    return extreme_rank(filter, bytes, extreme_rank(filter, bytes, ranks.a, ranks.b),
                        extreme_rank(filter, bytes, ranks.c, ranks.d)) ^
           signs;
}

// A lane makes 16 bytes of the target, or 12 where pixels have three channels.
typedef struct {
    size_t pixel_bytes, lane_bytes;
    // This shuffle moves the even pixels of 16 source bytes to the lower 8 bytes, and the odd
    // pixels to the upper 8.
    __m256i deinterleave;
    // This shuffle closes the gap that `deinterleave` leaves when each half holds only 6 bytes.
    __m256i compact;
} Deinterleaver;

static Deinterleaver deinterleaver_for(Shape shape) {
    static const uint8_t deinterleaves[][LANE_BYTES] = {
        [1] = {0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15},
        [2] = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15},
        [3] = {0, 1, 2, 6, 7, 8, 0, 0, 3, 4, 5, 9, 10, 11},
        [4] = {0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15},
        [6] = {0, 1, 2, 3, 4, 5, 0, 0, 6, 7, 8, 9, 10, 11},
        [8] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    };
    static const uint8_t compact[LANE_BYTES] = {0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13};
    size_t bytes = pixel_bytes(shape);
    const uint8_t *deinterleave = deinterleaves[min_size(bytes, 8)];
    return (Deinterleaver){
        .pixel_bytes = bytes,
        .lane_bytes = shape.channels == 3 ? 12 : LANE_BYTES,
        .deinterleave = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)deinterleave)),
        .compact = _mm256_broadcastsi128_si256(_mm_loadu_si128(
            (const __m128i *)(bytes == 3 || bytes == 6 ? compact : deinterleaves[8])))};
}

SHARED_INLINE void load_deinterleaved(const Deinterleaver *shuffles, const uint8_t *from,
                                      __m256i *even, __m256i *odd) {
    size_t step = shuffles->lane_bytes;
    *even = _mm256_loadu2_m128i((const __m128i *)(from + 2 * step), (const __m128i *)from);
    *odd = _mm256_loadu2_m128i((const __m128i *)(from + 3 * step), (const __m128i *)(from + step));
    if (shuffles->pixel_bytes == step)
        return;
    __m256i early = _mm256_shuffle_epi8(*even, shuffles->deinterleave);
    __m256i late = _mm256_shuffle_epi8(*odd, shuffles->deinterleave);
    *even = _mm256_unpacklo_epi64(early, late);
    *odd = _mm256_unpackhi_epi64(early, late);
}

// Returns the first pixel that it left undone.
SHARED_INLINE size_t filter_row_as(Filter filter, size_t bytes, const Halving *step, size_t y,
                                   size_t first, size_t end) {
    Shape shape = step->source.shape;
    Deinterleaver shuffles = deinterleaver_for(shape);
    size_t lane = shuffles.lane_bytes, start = first * shuffles.pixel_bytes;
    // A step loads and stores more bytes than the pixels that it makes.
    size_t reach = round_up(lane + LANE_BYTES, shuffles.pixel_bytes);
    if (start + reach > end * shuffles.pixel_bytes)
        return first;
    size_t last = end * shuffles.pixel_bytes - reach;
    __m256i signs = _mm256_set1_epi16((short)(sign_bit(shape.type) * (bytes == 1 ? 0x101 : 1)));
    size_t pitch = step->source.pitch;
    const uint8_t *upper = image_row(&step->source, 2 * y), *lower = upper + pitch;
    uint8_t *to = image_row(&step->target, y);
    for (size_t at = start;; at = min_size(at + 2 * lane, last)) {
        // The hardware prefetcher does not follow the jump to the next pair of rows.
        __builtin_prefetch(upper + 2 * at + 2 * pitch, 0, 2);
        __builtin_prefetch(lower + 2 * at + 2 * pitch, 0, 2);
        VectorBlocks in;
        load_deinterleaved(&shuffles, upper + 2 * at, &in.a, &in.b);
        load_deinterleaved(&shuffles, lower + 2 * at, &in.c, &in.d);
        __m256i made =
            _mm256_shuffle_epi8(filter_blocks(filter, bytes, signs, in), shuffles.compact);
        _mm_storeu_si128((__m128i *)(to + at), _mm256_castsi256_si128(made));
        _mm_storeu_si128((__m128i *)(to + at + lane), _mm256_extracti128_si256(made, 1));
        if (at == last)
            return (last + 2 * lane) / shuffles.pixel_bytes;
    }
}

static size_t filter_most_of_row(const Halving *step, size_t y, size_t first, size_t end) {
    Shape shape = step->source.shape;
    Filter filter = filter_averages(step->filter) ? FILTER_BOX : step->filter;
    size_t bytes = filter == FILTER_MODE ? pixel_bytes(shape) : sample_bytes(shape.type);
    if (filter == FILTER_NEAREST && pixel_bytes(shape) <= LANE_BYTES)
        return filter_row_as(FILTER_NEAREST, 1, step, y, first, end);
    if (filter == FILTER_BOX && shape.type == SAMPLE_F32)
        return filter_row_as(FILTER_BOX, 4, step, y, first, end);
#define FILTER_IF(its_filter, its_bytes)                                                           \
    if (filter == (its_filter) && bytes == (its_bytes))                                            \
    return filter_row_as(its_filter, its_bytes, step, y, first, end)
    FILTER_IF(FILTER_BOX, 1);
    FILTER_IF(FILTER_BOX, 2);
    FILTER_IF(FILTER_MIN, 1);
    FILTER_IF(FILTER_MIN, 2);
    FILTER_IF(FILTER_MAX, 1);
    FILTER_IF(FILTER_MAX, 2);
    FILTER_IF(FILTER_MODE, 1);
    FILTER_IF(FILTER_MODE, 2);
    FILTER_IF(FILTER_MODE, 4);
#undef FILTER_IF
    return first;
}

static void filter_row(const Halving *step, size_t y, size_t first, size_t end) {
    filter_row_plain(step, y, filter_most_of_row(step, y, first, end), end);
}

static void blend_row(const Halving *step, size_t y, size_t first, size_t end) {
    size_t undone = suits_byte_blending(step->source.shape)
                        ? blend_most_of_row_avx2(step, y, first, end)
                        : average_most_of_row_avx2(step, y, first, end);
    blend_row_plain(step, y, undone, end);
}

static void reduce(Executor *exec, const Image *levels, size_t count, Reduction reduction) {
    reduce_by_rows(exec, levels, count, reduction, filter_row, blend_row);
}

const PyramidKernels pyramid_avx2 = {reduce, resample_avx2};
