// Weighted means of u8 are estimated in f32 as ESTIMATE_ERROR describes. A segment of a row is
// summed down first, sample by sample, and then across, with a target pixel in each half of a
// vector.
#include "cpu/pyramid_blend_avx2.h"

#include <immintrin.h>

#include "cpu/pyramid.h"

enum {
    SEGMENT_PIXELS = 256,
    SEGMENT_SAMPLES = (2 * SEGMENT_PIXELS + 1) * MAX_CHANNELS + 16,
    // The loads and stores for a pixel reach no further than this many pixels beyond it.
    REACH_PIXELS = 5,
    // In a block of 2x2, a mean this dark comes from a sum under 2^24, which f32 holds exactly.
    EXACT_LIGHT = 16000,
};

typedef struct {
    Curve curve;
    bool alpha_weighted;
    // This mask marks the alpha samples among 8 consecutive samples.
    __m256 is_alpha;
    // For each sample, this holds the index of its pixel's alpha within the same half of the
    // vector.
    __m256i alpha_index;
} BlendConstants;

// Where a pixel has its alpha, `light` holds the sum of the opacities.
typedef struct {
    float light[SEGMENT_SAMPLES], linear[SEGMENT_SAMPLES];
} ColumnSums;

// Tables are read with broadcasts and blends, since the gather instruction is slower on AMD and on
// Intel processors with patched microcode.
#define ENTRY(table, indices, i) _mm256_set1_epi32((int)(table)[(indices)[i]])
#define TWO_ENTRIES(table, indices, i)                                                             \
    _mm256_blend_epi32(ENTRY(table, indices, i), ENTRY(table, indices, (i) + 1), 0xaa)
#define FOUR_ENTRIES(table, indices, i)                                                            \
    _mm256_blend_epi32(TWO_ENTRIES(table, indices, i), TWO_ENTRIES(table, indices, (i) + 2), 0xcc)
#define LOOK_UP(table, indices)                                                                    \
    _mm256_blend_epi32(FOUR_ENTRIES(table, indices, 0), FOUR_ENTRIES(table, indices, 4), 0xf0)

static BlendConstants constants_of(const Halving *step) {
    size_t channels = step->source.shape.channels;
    __m256i index = _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3);
    __m256i alpha_index = index | _mm256_set1_epi32((int)channels - 1);
    __m256i is_alpha = has_extra_channel(step->source.shape)
                           ? _mm256_cmpeq_epi32(index, alpha_index)
                           : _mm256_setzero_si256();
    return (BlendConstants){.curve = step->curve,
                            .alpha_weighted = step->alpha_weighted,
                            .is_alpha = (__m256)is_alpha,
                            .alpha_index = alpha_index};
}

SHARED_INLINE void sum_down(BlendConstants constants, const uint8_t *corner, size_t pitch,
                            AxisWeights down, size_t samples, ColumnSums *sums) {
    __m256 areas[3];
    for (size_t tap = 0; tap < COUNT_OF(areas); tap++)
        areas[tap] = _mm256_set1_ps((float)tap_weight(down, tap));
    for (size_t i = 0; i < samples; i += 8) {
        __m256 light = _mm256_setzero_ps(), linear = light;
        for (size_t tap = 0; tap < down.count; tap++) {
            const uint8_t *from = corner + tap * pitch + i;
            __m256i codes = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
            __m256 values = _mm256_cvtepi32_ps(codes), weights = areas[tap];
            linear = _mm256_fmadd_ps(weights, values, linear);
            if (constants.alpha_weighted)
                weights *= _mm256_permutevar_ps(values, constants.alpha_index) + MIN_OPACITY;
            if (constants.curve)
                values = _mm256_cvtepi32_ps(LOOK_UP(constants.curve, from));
            values = _mm256_blendv_ps(values, _mm256_set1_ps(1), constants.is_alpha);
            light = _mm256_fmadd_ps(weights, values, light);
        }
        _mm256_storeu_ps(sums->linear + i, linear);
        if (constants.curve || constants.alpha_weighted)
            _mm256_storeu_ps(sums->light + i, light);
    }
    // Unused lanes read past the last pixel, so they are given zeros to read.
    _mm256_storeu_ps(sums->linear + round_up(samples, 8), _mm256_setzero_ps());
    _mm256_storeu_ps(sums->light + round_up(samples, 8), _mm256_setzero_ps());
}

typedef struct {
    __m256 first, middle, last;
} ColumnWeights;

SHARED_INLINE __m256 sum_across(const float *columns, size_t channels, ColumnWeights areas) {
#define TAP(tap) _mm256_loadu2_m128(columns + ((tap) + 2) * channels, columns + (tap)*channels)
    return _mm256_fmadd_ps(areas.last, TAP(2),
                           _mm256_fmadd_ps(areas.middle, TAP(1), areas.first * TAP(0)));
#undef TAP
}

// The least and greatest codes that a mean could round to, given its error.
typedef struct {
    __m256i least, most;
} CodeRange;

SHARED_INLINE CodeRange round_linear(__m256 mean, __m256 error) {
    __m256 half = _mm256_set1_ps(0.5f);
    return (CodeRange){_mm256_cvttps_epi32(_mm256_fmadd_ps(mean, 1 - error, half)),
                       _mm256_cvttps_epi32(_mm256_fmadd_ps(mean, 1 + error, half))};
}

SHARED_INLINE CodeRange round_light(Curve curve, __m256 mean, __m256 error) {
    Curve limits = curve + 256, buckets = limits + 256;
    __m256i least = _mm256_cvttps_epi32(mean * (1 - error));
    __m256i most = _mm256_cvttps_epi32(mean * (1 + error));
    // Unused lanes may hold any value, so the index is clamped to the table.
    __m256i bucket = _mm256_min_epu32(_mm256_srli_epi32(least, LIGHT_FRACTION_BITS),
                                      _mm256_set1_epi32(SRGB8_BUCKETS - 1));
    uint32_t indices[8];
    _mm256_storeu_si256((__m256i *)indices, bucket);
    __m256i code = LOOK_UP(buckets, indices);
    _mm256_storeu_si256((__m256i *)indices, code);
    __m256i limit = LOOK_UP(limits, indices);
    __m256i next = _mm256_add_epi32(code, _mm256_set1_epi32(1));
    return (CodeRange){_mm256_add_epi32(next, _mm256_cmpgt_epi32(limit, least)),
                       _mm256_add_epi32(next, _mm256_cmpgt_epi32(limit, most))};
}

// Means of 2x2 blocks are often exact ties. Their estimates are exact if they are linear or dark,
// so those need no margin of error.
SHARED_INLINE CodeRange round_pair(BlendConstants constants, const ColumnSums *sums, size_t at,
                                   size_t channels, ColumnWeights areas, __m256 per_area,
                                   bool by_blocks) {
    __m256 error = _mm256_set1_ps(ESTIMATE_ERROR);
    __m256 linear_error = by_blocks ? _mm256_setzero_ps() : error;
    CodeRange plain =
        round_linear(sum_across(sums->linear + at, channels, areas) * per_area, linear_error);
    if (!constants.curve && !constants.alpha_weighted)
        return plain;
    __m256 light = sum_across(sums->light + at, channels, areas);
    __m256 mean = constants.alpha_weighted
                      ? light / _mm256_permutevar_ps(light, constants.alpha_index)
                      : light * per_area;
    if (by_blocks)
        error = _mm256_and_ps(error, _mm256_cmp_ps(mean, _mm256_set1_ps(EXACT_LIGHT), _CMP_GT_OQ));
    CodeRange colour = constants.curve ? round_light(constants.curve, mean, error)
                                       : round_linear(mean, linear_error);
    return (CodeRange){_mm256_blendv_epi8(colour.least, plain.least, (__m256i)constants.is_alpha),
                       _mm256_blendv_epi8(colour.most, plain.most, (__m256i)constants.is_alpha)};
}

// `count` must be even, and at most SEGMENT_PIXELS.
SHARED_INLINE void blend_segment(const Halving *step, BlendConstants constants, size_t y,
                                 size_t first, size_t count) {
    Shape shape = step->source.shape;
    size_t channels = shape.channels;
    ColumnSums sums;
    sum_down(constants, image_row(&step->source, 2 * y) + 2 * first * channels, step->source.pitch,
             weights_at(shape.height, y, step->filter), (2 * count + 1) * channels, &sums);

    AxisWeights across = weights_at(shape.width, first, step->filter);
    float slope = across.count == 3 ? 1.0f : 0.0f;
    __m256 second = _mm256_setr_ps(0, 0, 0, 0, slope, slope, slope, slope);
    ColumnWeights areas = {.first = (float)across.first - second,
                           .middle = _mm256_set1_ps((float)across.middle),
                           .last = (float)across.last + second};
    __m256 per_area = _mm256_set1_ps(reciprocal_area(step));
    bool by_blocks = halves_by_blocks(shape, step->filter);
    int used_lanes = ((1 << channels) - 1) * 0x11;
    uint8_t *to = image_row(&step->target, y) + first * channels;
    for (size_t x = 0; x < count; x += 2) {
        CodeRange codes =
            round_pair(constants, &sums, 2 * x * channels, channels, areas, per_area, by_blocks);
        __m256i bytes = _mm256_shuffle_epi8(codes.least, _mm256_set1_epi32(0x0c080400));
        _mm_storeu_si32(to + x * channels, _mm256_castsi256_si128(bytes));
        _mm_storeu_si32(to + (x + 1) * channels, _mm256_extracti128_si256(bytes, 1));
        if (_mm256_movemask_ps((__m256)_mm256_cmpgt_epi32(codes.most, codes.least)) & used_lanes)
            blend_row_plain(step, y, first + x, first + x + 2);
        areas.first -= 2 * slope;
        areas.last += 2 * slope;
    }
}

size_t blend_most_of_row_avx2(const Halving *step, size_t y, size_t first, size_t end) {
    BlendConstants constants = constants_of(step), by_area_alone = {0};
    while (first + 2 + REACH_PIXELS <= end) {
        size_t count = min_size((end - REACH_PIXELS - first) / 2 * 2, SEGMENT_PIXELS);
        if (constants.curve || constants.alpha_weighted)
            blend_segment(step, constants, y, first, count);
        else
            blend_segment(step, by_area_alone, y, first, count);
        first += count;
    }
    return first;
}
