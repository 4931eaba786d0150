// The 2x2 filters. Shuffles split each row into its even and odd pixels, whatever their size, and
// the filter then works on four vectors in which the samples of a block lie at the same position.
#include "cpu/pyramid.h"
#include "cpu/pyramid_area_avx2.h"
#include "cpu/pyramid_blend_avx2.h"
#include "cpu/pyramid_means_avx2.h"
#include "cpu/pyramid_resample_avx2.h"

SHARED_INLINE __m256i extreme_rank(Filter filter, size_t bytes, __m256i a, __m256i b) {
    if (filter == FILTER_MIN)
        return bytes == 1 ? _mm256_min_epu8(a, b) : _mm256_min_epu16(a, b);
    return bytes == 1 ? _mm256_max_epu8(a, b) : _mm256_max_epu16(a, b);
}

// This is the vector form of commonest_pixel. Its tests come in reverse order, since a later blend
// overrides an earlier one.
SHARED_INLINE __m256i commonest_pixels(VectorBlocks in, size_t bytes) {
#define SAME(one, other) equal_lanes(bytes, in.one, in.other)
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
    VectorBlocks ranks = ranks_of(in, signs);
    if (filter == FILTER_BOX)
        return box_of_ranks(ranks, bytes) ^ signs;
    return extreme_rank(filter, bytes, extreme_rank(filter, bytes, ranks.a, ranks.b),
                        extreme_rank(filter, bytes, ranks.c, ranks.d)) ^
           signs;
}

// This says what, if anything, keeps a step from being plain.
typedef enum {
    BLOCKS_PLAIN,
    BLOCKS_WITH_NODATA,
    BLOCKS_WITH_ALPHA,
    BLOCKS_WITH_MASK,
} BlockKind;

// Callers give constants here, so that each case gets code of its own. See filter_blocks for
// `bytes`.
typedef struct {
    BlockKind kind;
    Filter filter;
    size_t bytes;
} BlockCase;

typedef struct {
    size_t channels, sample_bytes;
    __m256i signs;
    __m256i last_channel; // This marks the bytes of alpha or the mask.
    VectorNoData nodata;
} BlockConstants;

SHARED_INLINE BlockConstants block_constants(BlockCase form, const Halving *step) {
    Shape shape = step->source.shape;
    size_t bytes = sample_bytes(shape.type);
    BlockConstants constants = {
        .channels = shape.channels,
        .sample_bytes = bytes,
        .signs = _mm256_set1_epi16((short)(sign_bit(shape.type) * (bytes == 1 ? 0x101 : 1)))};
    if (form.kind == BLOCKS_WITH_NODATA)
        constants.nodata = vector_nodata(narrow_nodata(step->roles.skipped, shape.type), bytes);
    else if (form.kind != BLOCKS_PLAIN)
        constants.last_channel =
            repeat_bits(((UINT64_C(1) << 8 * bytes) - 1) << 8 * (pixel_bytes(shape) - bytes),
                        pixel_bytes(shape));
    return constants;
}

// Returns false if these blocks must be left to plain C.
SHARED_INLINE bool halve_blocks(BlockCase form, const BlockConstants *constants, VectorBlocks in,
                                __m256i *made) {
    *made = filter_blocks(form.filter, form.bytes, constants->signs, in);
    if (form.kind == BLOCKS_PLAIN)
        return true;
    if (form.kind == BLOCKS_WITH_NODATA && form.filter == FILTER_BOX) {
        *made = box_of_valid(&constants->nodata, form.bytes, constants->signs, in, *made);
        return true;
    }
    __m256i differences = (in.a ^ in.b) | (in.a ^ in.c) | (in.a ^ in.d);
    if (form.kind == BLOCKS_WITH_NODATA) {
        // The plain choice is right for a block that has no gap, or has one value throughout.
        VectorBlocks gaps = gaps_in_blocks(&constants->nodata, constants->sample_bytes, in);
        return is_zero(gaps.a | gaps.b | gaps.c | gaps.d) || is_zero(differences);
    }
    // Equal weights give the plain mean, but masked blocks are not averaged.
    bool is_mask = form.kind == BLOCKS_WITH_MASK;
    if (is_mask)
        differences |= ~in.a;
    if (_mm256_testz_si256(differences, constants->last_channel))
        return true;
    if (form.bytes == 1)
        *made = constants->channels == 4 ? weighted_words(in, is_mask)
                                         : weighted_half_words(in, is_mask);
    return form.bytes == 1;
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
SHARED_INLINE size_t filter_narrow_pixels(BlockCase form, const Halving *step, size_t y,
                                          size_t first, size_t end) {
    Shape shape = step->source.shape;
    Deinterleaver shuffles = deinterleaver_for(shape);
    size_t lane = shuffles.lane_bytes, start = first * shuffles.pixel_bytes;
    // A step loads and stores more bytes than the pixels that it makes.
    size_t reach = round_up(lane + LANE_BYTES, shuffles.pixel_bytes);
    if (start + reach > end * shuffles.pixel_bytes)
        return first;
    size_t last = end * shuffles.pixel_bytes - reach;
    BlockConstants constants = block_constants(form, step);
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
        __m256i made;
        bool is_right = halve_blocks(form, &constants, in, &made);
        made = _mm256_shuffle_epi8(made, shuffles.compact);
        _mm_storeu_si128((__m128i *)(to + at), _mm256_castsi256_si128(made));
        _mm_storeu_si128((__m128i *)(to + at + lane), _mm256_extracti128_si256(made, 1));
        if (!is_right)
            halve_row_plain(step, y, at / shuffles.pixel_bytes,
                            (at + 2 * lane) / shuffles.pixel_bytes);
        if (at == last)
            return (last + 2 * lane) / shuffles.pixel_bytes;
    }
}

// This takes pixels of any size, one in each lane. A lane may reach into the following pixels,
// which are made after it. Returns the first pixel that it left undone.
SHARED_INLINE size_t filter_wide_pixels(BlockCase form, const Halving *step, size_t y, size_t first,
                                        size_t end) {
    size_t bytes = pixel_bytes(step->source.shape), reach = max_size(bytes, LANE_BYTES),
           pitch = step->source.pitch;
    BlockConstants constants = block_constants(form, step);
    const uint8_t *from = image_row(&step->source, 2 * y);
    uint8_t *to = image_row(&step->target, y);
    size_t x = first;
    for (; (x + 1) * bytes + reach <= end * bytes; x += 2) {
        bool is_right = true;
        for (size_t next = 0; next < bytes; next += LANE_BYTES) {
            size_t offset = min_size(next, reach - LANE_BYTES);
            PixelBlock block = block_at(from + 2 * x * bytes + offset, pitch, bytes);
#define LANES(corner)                                                                              \
    _mm256_loadu2_m128i((const __m128i *)(block.corner + 2 * bytes), (const __m128i *)block.corner)
            VectorBlocks in = {.a = LANES(a), .b = LANES(b), .c = LANES(c), .d = LANES(d)};
#undef LANES
            __m256i made;
            is_right &= halve_blocks(form, &constants, in, &made);
            uint8_t *target = to + x * bytes + offset;
            _mm_storeu_si128((__m128i *)target, _mm256_castsi256_si128(made));
            _mm_storeu_si128((__m128i *)(target + bytes), _mm256_extracti128_si256(made, 1));
        }
        if (!is_right)
            halve_row_plain(step, y, x, x + 2);
    }
    return x;
}

SHARED_INLINE size_t filter_row_as(BlockCase form, const Halving *step, size_t y, size_t first,
                                   size_t end) {
    Shape shape = step->source.shape;
    size_t bytes = pixel_bytes(shape);
    bool may_be_wide = form.filter != FILTER_MODE &&
                       (form.kind == BLOCKS_PLAIN || form.kind == BLOCKS_WITH_NODATA);
    if (may_be_wide &&
        (bytes > LANE_BYTES || (shape.channels > MAX_CHANNELS && LANE_BYTES % bytes)))
        return filter_wide_pixels(form, step, y, first, end);
    return filter_narrow_pixels(form, step, y, first, end);
}

#define FILTER_IF(its_filter, its_bytes)                                                           \
    if (filter == (its_filter) && bytes == (its_bytes))                                            \
    return filter_row_as((BlockCase){kind, its_filter, its_bytes}, step, y, first, end)

// `kind` is BLOCKS_PLAIN or BLOCKS_WITH_NODATA.
SHARED_INLINE size_t filter_most_of_row(BlockKind kind, const Halving *step, size_t y, size_t first,
                                        size_t end) {
    Shape shape = step->source.shape;
    Filter filter = filter_averages(step->filter) ? FILTER_BOX : step->filter;
    size_t bytes = filter == FILTER_MODE      ? pixel_bytes(shape)
                   : filter == FILTER_NEAREST ? 1
                                              : sample_bytes(shape.type);
    FILTER_IF(FILTER_NEAREST, 1);
    if (shape.type == SAMPLE_F32)
        FILTER_IF(FILTER_BOX, 4);
    FILTER_IF(FILTER_BOX, 1);
    FILTER_IF(FILTER_BOX, 2);
    FILTER_IF(FILTER_MIN, 1);
    FILTER_IF(FILTER_MIN, 2);
    FILTER_IF(FILTER_MAX, 1);
    FILTER_IF(FILTER_MAX, 2);
    FILTER_IF(FILTER_MODE, 1);
    FILTER_IF(FILTER_MODE, 2);
    FILTER_IF(FILTER_MODE, 4);
    return first;
}

// `kind` is BLOCKS_WITH_ALPHA or BLOCKS_WITH_MASK.
SHARED_INLINE size_t weigh_most_of_row(BlockKind kind, const Halving *step, size_t y, size_t first,
                                       size_t end) {
    Filter filter = FILTER_BOX;
    size_t bytes =
        sample_is_signed(step->source.shape.type) ? 0 : sample_bytes(step->source.shape.type);
    FILTER_IF(FILTER_BOX, 1);
    FILTER_IF(FILTER_BOX, 2);
    return first;
}
#undef FILTER_IF

// This is not inlined, so that the commonest loops do not pay for the stack and registers of the
// rest.
static __attribute__((noinline)) size_t filter_most_of_plain_row(const Halving *step, size_t y,
                                                                 size_t first, size_t end) {
    return filter_most_of_row(BLOCKS_PLAIN, step, y, first, end);
}

// Returns the first pixel that it left undone.
static __attribute__((noinline)) size_t halve_most_of_special_row(const Halving *step, size_t y,
                                                                  size_t first, size_t end) {
    if (halves_by_blocks(step->source.shape, step->filter)) {
        if (skips_narrow_nodata(step))
            return filter_most_of_row(BLOCKS_WITH_NODATA, step, y, first, end);
        if (weighs_by_last_channel(step))
            return step->alpha_weighted ? weigh_most_of_row(BLOCKS_WITH_ALPHA, step, y, first, end)
                                        : weigh_most_of_row(BLOCKS_WITH_MASK, step, y, first, end);
    }
    if (!is_picture_halving(step))
        return first;
    return suits_byte_blending(step->source.shape) ? blend_most_of_row_avx2(step, y, first, end)
                                                   : average_most_of_row_avx2(step, y, first, end);
}

static void halve_row(const Halving *step, size_t y, size_t first, size_t end) {
    size_t undone = is_plain_halving(step) && halves_by_blocks(step->source.shape, step->filter)
                        ? filter_most_of_plain_row(step, y, first, end)
                        : halve_most_of_special_row(step, y, first, end);
    if (undone < end)
        halve_row_plain(step, y, undone, end);
}

static void reduce(Executor *exec, const Image *levels, size_t count, Reduction reduction,
                   const ChannelRoles *roles) {
    reduce_by_rows(exec, levels, count, reduction, roles, halve_row);
}

const PyramidKernels pyramid_avx2 = {reduce, resample_avx2};
