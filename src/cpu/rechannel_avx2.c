#include "cpu/rechannel.h"
#include "cpu/vectors_avx2.h"
#include "kernels/channel_limit.h"

enum {
    // This many pixels of any size fill whole vectors.
    GROUP_PIXELS = VECTOR_BYTES,
    MAX_LANES = 2 * MAX_PIXEL_BYTES,
    // As a shuffle index, this yields a zero byte.
    ZERO_BYTE = 0x80,
};

SHARED_INLINE __m256i load_halves(const uint8_t *low, const uint8_t *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}

// Each 16 target bytes of a group are shuffled out of 32 source bytes, or out of 16 if the source
// has no alpha to skip.
typedef struct {
    size_t offsets[MAX_LANES];
    uint8_t near[MAX_LANES * LANE_BYTES], far[MAX_LANES * LANE_BYTES];
    uint8_t opaque[MAX_LANES * LANE_BYTES];
} Shuffles;

static void plan_shuffles(Shuffles *plan, Shape from, Shape to) {
    for (size_t half = 0; half < 2 * pixel_bytes(to); half++) {
        ByteOrigin origins[LANE_BYTES];
        size_t start = SIZE_MAX;
        for (size_t i = 0; i < LANE_BYTES; i++) {
            origins[i] = origin_of_byte(from, to, half * LANE_BYTES + i);
            start = origins[i].is_opaque ? start : min_size(start, origins[i].offset);
        }
        plan->offsets[half] = start;
        for (size_t i = 0; i < LANE_BYTES; i++) {
            size_t at = half * LANE_BYTES + i, distance = origins[i].offset - start;
            bool is_far = distance >= LANE_BYTES;
            plan->near[at] = origins[i].is_opaque || is_far ? ZERO_BYTE : (uint8_t)distance;
            plan->far[at] =
                origins[i].is_opaque || !is_far ? ZERO_BYTE : (uint8_t)(distance - LANE_BYTES);
            plan->opaque[at] = origins[i].opaque;
        }
    }
}

SHARED_INLINE void shuffle_groups(const RechannelJob *job, size_t vectors, bool skips,
                                  const uint8_t *source, uint8_t *target, size_t groups,
                                  bool streams) {
    // The compiler knows that stores cannot change local copies of the plan, so it can keep a short
    // plan in registers.
    const Shuffles *plan = job->start_context;
    size_t offsets[MAX_LANES], group_bytes = GROUP_PIXELS * pixel_bytes(job->source->shape);
    __m256i near[MAX_PIXEL_BYTES], others[MAX_PIXEL_BYTES];
#pragma GCC unroll 4
    for (size_t i = 0; i < vectors; i++) {
        offsets[2 * i] = plan->offsets[2 * i], offsets[2 * i + 1] = plan->offsets[2 * i + 1];
        near[i] = load_vector(plan->near + i * VECTOR_BYTES);
        others[i] = load_vector((skips ? plan->far : plan->opaque) + i * VECTOR_BYTES);
    }
    for (size_t group = 0; group < groups; group++, source += group_bytes)
#pragma GCC unroll 4
        for (size_t i = 0; i < vectors; i++, target += VECTOR_BYTES) {
            const uint8_t *low = source + offsets[2 * i], *high = source + offsets[2 * i + 1];
            prefetch_ahead(low);
            __m256i rest = skips ? _mm256_shuffle_epi8(
                                       load_halves(low + LANE_BYTES, high + LANE_BYTES), others[i])
                                 : others[i];
            store_vector(target, _mm256_shuffle_epi8(load_halves(low, high), near[i]) | rest,
                         streams);
        }
}

// Returns the luma of eight pixels. The product's error is below 2^-15. Adding 1024 leaves 13 bits
// of fraction, which makes ties exact and moves no other value across a tie.
SHARED_INLINE __m256i luma_u8(const uint8_t *pixels, size_t channels) {
    const __m256i pixel_starts = _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3);
    __m256i starts = _mm256_mullo_epi32(pixel_starts, _mm256_set1_epi32((int)channels * 0x10001));
    __m256i bytes = load_halves(pixels, pixels + 4 * channels);
    __m256i red_green =
        _mm256_shuffle_epi8(bytes, _mm256_add_epi8(starts, _mm256_set1_epi32((int)0x80018000)));
    __m256i blue =
        _mm256_shuffle_epi8(bytes, _mm256_add_epi8(starts, _mm256_set1_epi32((int)0x80808002)));
    __m256i sum = _mm256_add_epi32(
        _mm256_madd_epi16(red_green, _mm256_set1_epi32(LUMA_GREEN << 16 | LUMA_RED)),
        _mm256_madd_epi16(blue, _mm256_set1_epi32(LUMA_BLUE)));
    __m256 raised = _mm256_fmadd_ps(_mm256_cvtepi32_ps(sum), _mm256_set1_ps(1.0f / LUMA_WHOLE),
                                    _mm256_set1_ps(1024));
    return _mm256_cvtps_epi32(raised) & _mm256_set1_epi32(UINT8_MAX);
}

typedef struct {
    __m256 red, green, blue;
} Planes;

// Loads four samples from each of pixels `index` and `index` + 4, as f32.
SHARED_INLINE __m256 load_pixel_pair(SampleType type, const uint8_t *pixels, size_t channels,
                                     size_t index) {
    size_t step = channels * sample_bytes(type);
    const uint8_t *low = pixels + index * step, *high = low + 4 * step;
    if (type == SAMPLE_F32)
        return _mm256_castsi256_ps(load_halves(low, high));
    return _mm256_cvtepi32_ps(
        _mm256_cvtepu16_epi32(_mm_unpacklo_epi64(_mm_loadu_si64(low), _mm_loadu_si64(high))));
}

SHARED_INLINE Planes load_planes(SampleType type, const uint8_t *pixels, size_t channels) {
    __m256 a = load_pixel_pair(type, pixels, channels, 0);
    __m256 b = load_pixel_pair(type, pixels, channels, 1);
    __m256 c = load_pixel_pair(type, pixels, channels, 2);
    __m256 d = load_pixel_pair(type, pixels, channels, 3);
    __m256 left = _mm256_unpacklo_ps(a, b), right = _mm256_unpacklo_ps(c, d);
    return (Planes){
        .red = _mm256_shuffle_ps(left, right, 0x44),
        .green = _mm256_shuffle_ps(left, right, 0xee),
        .blue = _mm256_shuffle_ps(_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d), 0x44)};
}

SHARED_INLINE __m256d half_in_f64(__m256 values, bool is_upper) {
    return _mm256_cvtps_pd(is_upper ? _mm256_extractf128_ps(values, 1)
                                    : _mm256_castps256_ps128(values));
}

// This is the vector form of luma_real.
SHARED_INLINE __m256d luma_of_half(Planes planes, bool is_upper) {
    return (LUMA_RED * LUMA_REAL_UNIT * half_in_f64(planes.red, is_upper) +
            LUMA_GREEN * LUMA_REAL_UNIT * half_in_f64(planes.green, is_upper) +
            LUMA_BLUE * LUMA_REAL_UNIT * half_in_f64(planes.blue, is_upper)) *
           LUMA_REAL_GAIN;
}

// Returns the luma of eight pixels of f32 or u16. For u16, adding a large number makes ties exact,
// as in luma_u8.
SHARED_INLINE __m256i luma_wide(SampleType type, const uint8_t *pixels, size_t channels) {
    Planes planes = load_planes(type, pixels, channels);
    __m256d low = luma_of_half(planes, false), high = luma_of_half(planes, true);
    if (type == SAMPLE_F32)
        return _mm256_castps_si256(_mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low)));
    return _mm256_set_m128i(_mm256_cvtpd_epi32(high + 0x1p30), _mm256_cvtpd_epi32(low + 0x1p30)) &
           _mm256_set1_epi32(UINT16_MAX);
}

SHARED_INLINE void luma_of_groups(SampleType type, size_t channels, const uint8_t *source,
                                  uint8_t *target, size_t groups, bool streams) {
    size_t bytes = sample_bytes(type);
    for (size_t x = 0; x < groups * GROUP_PIXELS; x += VECTOR_BYTES / bytes) {
        __m256i words[4];
#pragma GCC unroll 4
        for (size_t i = 0; i < 4 / bytes; i++) {
            const uint8_t *pixels = source + (x + 8 * i) * channels * bytes;
            prefetch_ahead(pixels);
            words[i] = bytes == 1 ? luma_u8(pixels, channels) : luma_wide(type, pixels, channels);
        }
        store_vector(target + x * bytes, narrow_words(words, bytes), streams);
    }
}

static void rechannel_groups(const RechannelJob *job, const uint8_t *source, uint8_t *target,
                             size_t groups, bool streams) {
    Shape from = job->source->shape;
    size_t vectors = pixel_bytes(job->target->shape);
    // The usual conversions of u8 get specialised code.
    if (pixel_bytes(from) == 1 && vectors == 3)
        shuffle_groups(job, 3, false, source, target, groups, streams);
    else if (pixel_bytes(from) == 4 && vectors == 3)
        shuffle_groups(job, 3, true, source, target, groups, streams);
    else if (pixel_bytes(from) == 3 && vectors == 4)
        shuffle_groups(job, 4, false, source, target, groups, streams);
    else if (!needs_luma(job->source, job->target))
        shuffle_groups(job, vectors, has_extra_channel(from), source, target, groups, streams);
    else if (from.type == SAMPLE_U8)
        luma_of_groups(SAMPLE_U8, from.channels, source, target, groups, streams);
    else if (from.type == SAMPLE_U16)
        luma_of_groups(SAMPLE_U16, from.channels, source, target, groups, streams);
    else
        luma_of_groups(SAMPLE_F32, from.channels, source, target, groups, streams);
}

// Loads run up to a vector past their group, so the end of a row goes through buffers.
static size_t rechannel_row(const RechannelJob *job, const uint8_t *source, uint8_t *target) {
    Shape from = job->source->shape, to = job->target->shape;
    size_t groups = (max_size(row_bytes(from), VECTOR_BYTES) - VECTOR_BYTES) /
                    (GROUP_PIXELS * pixel_bytes(from));
    bool streams = can_stream(job->target);
    rechannel_groups(job, source, target, groups, streams);

    size_t done = groups * GROUP_PIXELS, rest = from.width - done;
    uint8_t in[2 * GROUP_PIXELS * MAX_PIXEL_BYTES + VECTOR_BYTES], out[sizeof in];
    memset(in, 0, round_up(rest, GROUP_PIXELS) * pixel_bytes(from) + VECTOR_BYTES);
    memcpy(in, source + done * pixel_bytes(from), rest * pixel_bytes(from));
    rechannel_groups(job, in, out, divide_up(rest, GROUP_PIXELS), false);
    memcpy(target + done * pixel_bytes(to), out, rest * pixel_bytes(to));
    return from.width;
}

static void rechannel(Executor *exec, const Image *source, const Image *target) {
    if (!has_few_channels(exec, source->shape) || !has_few_channels(exec, target->shape))
        return;
    Shuffles plan;
    RechannelJob job = {
        .source = source, .target = target, .start = rechannel_row, .start_context = &plan};
    if (!needs_luma(source, target))
        plan_shuffles(&plan, source->shape, target->shape);
    else if (!has_vector_luma(target->shape))
        job.start = NULL;
    rechannel_rows(exec, job);
}

const RechannelKernels rechannel_avx2 = {rechannel};
