// Resampling of u8, u16 and f32. Each source row is sampled across once, two pixels to a vector,
// and kept for as long as target rows need it; mixing down then runs over plain arrays.
#include "cpu/pyramid_resample_avx2.h"

#include "cpu/pyramid.h"
#include "cpu/vectors_avx2.h"
#include "kernels/pyramid_resample.h"

enum {
    SEGMENT_PIXELS = 1024,
    SEGMENT_SAMPLES = SEGMENT_PIXELS * MAX_CHANNELS + 8,
};

// Samples the rows of one level for a segment of the target's columns.
typedef struct {
    const Image *level;
    // These are the byte offsets of the left pixel of each pair to mix.
    size_t offsets[SEGMENT_PIXELS];
    float fractions[SEGMENT_PIXELS];
    // These say which source rows are in `rows`: an even one and an odd one.
    size_t held_rows[2];
    float rows[2][SEGMENT_SAMPLES];
} RowSampler;

// Returns how many of the pixels can be loaded without passing the end of the level's row.
static size_t start_sampler(RowSampler *sampler, const Image *level, size_t target_width,
                            size_t first, size_t count) {
    size_t bytes = pixel_bytes(level->shape);
    sampler->level = level;
    sampler->held_rows[0] = sampler->held_rows[1] = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        SourcePosition x = position_at(first + i, level->shape.width, target_width);
        if ((x.whole + 1) * bytes + LANE_BYTES > row_bytes(level->shape))
            return i;
        sampler->offsets[i] = x.whole * bytes;
        sampler->fractions[i] = fraction_float(x);
    }
    return count;
}

SHARED_INLINE __m256 mix(__m256 a, __m256 b, __m256 share_of_b) {
    __m256 keeps_a = _mm256_or_ps(_mm256_cmp_ps(a, b, _CMP_EQ_OQ),
                                  _mm256_cmp_ps(share_of_b, _mm256_setzero_ps(), _CMP_EQ_OQ));
    return _mm256_blendv_ps(a * (1 - share_of_b) + b * share_of_b, a, keeps_a);
}

SHARED_INLINE __m256 between(SampleType type, __m256 a, __m256 b, __m256 fraction) {
    if (type == SAMPLE_F32)
        return mix(a, b, fraction);
    return a + (b - a) * fraction;
}

// Returns a shuffle that widens the four samples from byte `start` of each lane to 32 bits.
SHARED_INLINE __m256i widening(SampleType type, size_t start) {
    __m128i first =
        type == SAMPLE_U8 ? _mm_setr_epi32(0, 1, 2, 3) : _mm_setr_epi32(0x100, 0x302, 0x504, 0x706);
    __m128i high_zeros = _mm_set1_epi32(type == SAMPLE_U8 ? ~0xff : ~0xffff);
    return _mm256_broadcastsi128_si256(_mm_add_epi8(first, _mm_set1_epi8((char)start)) |
                                       high_zeros);
}

SHARED_INLINE const float *sampled_row(SampleType type, RowSampler *sampler, size_t y,
                                       size_t count) {
    float *samples = sampler->rows[y % 2];
    if (sampler->held_rows[y % 2] == y)
        return samples;
    sampler->held_rows[y % 2] = y;
    const uint8_t *row = image_row(sampler->level, y);
    size_t channels = sampler->level->shape.channels, bytes = channels * sample_bytes(type);
    size_t pitch = sampler->level->pitch;
    __m256i to_left = widening(type, 0), to_right = widening(type, bytes);
    for (size_t i = 0; i < count; i += 2) {
        const uint8_t *one = row + sampler->offsets[i], *other = row + sampler->offsets[i + 1];
        __m256i pixels = _mm256_loadu2_m128i((const __m128i *)other, (const __m128i *)one);
        // A segment is too short for the hardware prefetcher to predict the next row.
        __builtin_prefetch(one + pitch);
        __m256 left = (__m256)pixels, right;
        if (type == SAMPLE_F32) {
            right =
                _mm256_loadu2_m128((const float *)(other + bytes), (const float *)(one + bytes));
        } else {
            left = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(pixels, to_left));
            right = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(pixels, to_right));
        }
        __m256 fraction = _mm256_blend_ps(_mm256_set1_ps(sampler->fractions[i]),
                                          _mm256_set1_ps(sampler->fractions[i + 1]), 0xf0);
        __m256 value = between(type, left, right, fraction);
        _mm_storeu_ps(samples + i * channels, _mm256_castps256_ps128(value));
        _mm_storeu_ps(samples + (i + 1) * channels, _mm256_extractf128_ps(value, 1));
    }
    return samples;
}

typedef struct {
    const float *above, *below;
    __m256 fraction;
} RowPair;

SHARED_INLINE RowPair rows_around(SampleType type, RowSampler *sampler, size_t y,
                                  size_t target_height, size_t count) {
    SourcePosition at = position_at(y, sampler->level->shape.height, target_height);
    const float *above = sampled_row(type, sampler, at.whole, count);
    return (RowPair){.above = above,
                     .below = sampled_row(type, sampler, position_next(at), count),
                     .fraction = _mm256_set1_ps(fraction_float(at))};
}

SHARED_INLINE __m256 between_rows(SampleType type, RowPair rows, size_t i) {
    return between(type, _mm256_loadu_ps(rows.above + i), _mm256_loadu_ps(rows.below + i),
                   rows.fraction);
}

SHARED_INLINE void store_rounded(SampleType type, uint8_t *to, __m256 values) {
    __m256i whole = _mm256_cvtps_epi32(values);
    __m128i words =
        _mm_packus_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
    if (type == SAMPLE_F32)
        _mm256_storeu_ps((float *)to, values);
    else if (type == SAMPLE_U16)
        _mm_storeu_si128((__m128i *)to, words);
    else
        _mm_storel_epi64((__m128i *)to, _mm_packus_epi16(words, words));
}

SHARED_INLINE void resample_band_as(SampleType type, const Resampling *job, size_t first_row,
                                    size_t end_row) {
    Shape shape = job->target.shape;
    bool mixes = job->upper_share != 1;
    __m256 share = _mm256_set1_ps((float)job->upper_share);
    RowSampler upper, lower;
    for (size_t first = 0; first < shape.width; first += SEGMENT_PIXELS) {
        size_t end = min_size(first + SEGMENT_PIXELS, shape.width);
        size_t count = start_sampler(&upper, &job->upper, shape.width, first, end - first);
        if (mixes)
            count = start_sampler(&lower, &job->lower, shape.width, first, count);
        count -= count % 8;
        for (size_t y = first_row; y < end_row; y++) {
            RowPair uppers = rows_around(type, &upper, y, shape.height, count);
            RowPair lowers = mixes ? rows_around(type, &lower, y, shape.height, count) : uppers;
            uint8_t *to = image_row(&job->target, y) + first * pixel_bytes(shape);
            for (size_t i = 0; i < count * shape.channels; i += 8) {
                __m256 values = between_rows(type, uppers, i);
                if (mixes)
                    values = mix(between_rows(type, lowers, i), values, share);
                store_rounded(type, to + i * sample_bytes(type), values);
            }
            resample_row_plain(job, y, first + count, end);
        }
    }
}

static void resample_band(void *context, size_t first_row, size_t end_row) {
    const Resampling *job = context;
    if (job->target.shape.type == SAMPLE_U8)
        resample_band_as(SAMPLE_U8, job, first_row, end_row);
    else if (job->target.shape.type == SAMPLE_U16)
        resample_band_as(SAMPLE_U16, job, first_row, end_row);
    else
        resample_band_as(SAMPLE_F32, job, first_row, end_row);
}

void resample_avx2(Executor *exec, const Resampling *job) {
    SampleType type = job->target.shape.type;
    if (is_plain_resampling(job) && job->target.shape.channels <= MAX_CHANNELS &&
        (type == SAMPLE_U8 || type == SAMPLE_U16 || type == SAMPLE_F32))
        resample_by_bands(exec, job, resample_band);
    else
        pyramid_plain.resample(exec, job);
}
