#include "cpu/convert.h"
#include "cpu/vectors_avx2.h"

enum {
    WORDS = VECTOR_BYTES / 4,
    // This many vectors of words narrow to at least one whole vector.
    STEP_VECTORS = 4,
    STEP_SAMPLES = STEP_VECTORS * WORDS,
};

// Loads eight samples of up to 32 bits, and extends each to 32 bits as its type requires.
SHARED_INLINE __m256i load_words(SampleType type, const uint8_t *samples) {
    switch (type) {
    case SAMPLE_U8:
        return _mm256_cvtepu8_epi32(_mm_loadu_si64(samples));
    case SAMPLE_S8:
        return _mm256_cvtepi8_epi32(_mm_loadu_si64(samples));
    case SAMPLE_U16:
        return _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)samples));
    case SAMPLE_S16:
        return _mm256_cvtepi16_epi32(_mm_loadu_si128((const __m128i *)samples));
    default:
        return load_vector(samples);
    }
}

// Integers arrive as their distance from the type's least value. An XOR with `signs` turns them
// back into samples.
SHARED_INLINE void store_step(uint8_t *target, const __m256i *words, size_t bytes, __m256i signs,
                              bool streams) {
#pragma GCC unroll 4
    for (size_t i = 0; i < bytes; i++)
        store_vector(target + i * VECTOR_BYTES, narrow_words(words + i * 4 / bytes, bytes) ^ signs,
                     streams);
}

SHARED_INLINE __m256 in_both_halves(const float *lanes) {
    return _mm256_loadu2_m128(lanes, lanes);
}

// Returns how many of a step's words have one of the `excess` bits.
SHARED_INLINE uint64_t count_excess(const __m256i *words, __m256i excess) {
    __m256i first = _mm256_packs_epi32(words[0] & excess, words[1] & excess);
    __m256i second = _mm256_packs_epi32(words[2] & excess, words[3] & excess);
    __m256i fits = _mm256_cmpeq_epi8(_mm256_packs_epi16(first, second), _mm256_setzero_si256());
    return (uint64_t)__builtin_popcount(~(unsigned)_mm256_movemask_epi8(fits));
}

SHARED_INLINE size_t convert_in_f32(SampleType from, size_t to_bytes, const ConvertJob *job,
                                    const uint8_t *source, uint8_t *target, uint64_t *tally) {
    LanesF32 lanes = lanes_in_f32(job->conversion);
    __m256 scale = in_both_halves(lanes.scale), offset = in_both_halves(lanes.offset);
    __m256 top = in_both_halves(lanes.top), span = in_both_halves(lanes.span);
    __m256 inverse_span = in_both_halves(lanes.inverse_span);
    SampleType to = to_bytes == 4 ? SAMPLE_U32 : job->target->shape.type;
    __m256i least = _mm256_set1_epi32((int)integer_least(to)),
            signs = repeat_bits(sign_bit(to), to_bytes);
    __m256i excess = _mm256_set1_epi32(to_bytes == 1 ? ~UINT8_MAX : ~UINT16_MAX);
    bool stretches = job->conversion->mapping == MAPPING_STRETCH, streams = can_stream(job->target);
    size_t end = row_samples(job->source->shape) / STEP_SAMPLES * STEP_SAMPLES;
    uint64_t clamped = 0;
    for (size_t x = 0; x < end; x += STEP_SAMPLES) {
        __m256 values[STEP_VECTORS];
        __m256i words[STEP_VECTORS];
#pragma GCC unroll 4
        for (size_t i = 0; i < STEP_VECTORS; i++) {
            const uint8_t *samples = source + (x + i * WORDS) * sample_bytes(from);
            if (i * WORDS * sample_bytes(from) % 64 == 0)
                prefetch_ahead(samples);
            __m256i loaded = load_words(from, samples);
            values[i] = _mm256_fmadd_ps(from == SAMPLE_F32 ? _mm256_castsi256_ps(loaded)
                                                           : _mm256_cvtepi32_ps(loaded),
                                        scale, offset);
            if (stretches) {
                __m256 dividend = values[i] * top, estimate = dividend * inverse_span;
                values[i] = _mm256_fmadd_ps(_mm256_fnmadd_ps(estimate, span, dividend),
                                            inverse_span, estimate);
            }
            // NaN and values far too low convert to INT32_MIN. So would values far too high, unless
            // they are capped first.
            __m256i whole = _mm256_cvtps_epi32(_mm256_min_ps(_mm256_set1_ps(0x1p30f), values[i]));
            words[i] =
                to_bytes == 4 ? _mm256_castps_si256(values[i]) : _mm256_sub_epi32(whole, least);
        }
        if (to_bytes < 4)
            clamped += count_excess(words, excess);
        if (to_bytes < 4 && from == SAMPLE_F32 && sample_is_signed(to))
#pragma GCC unroll 4
            for (size_t i = 0; i < STEP_VECTORS; i++)
                words[i] = _mm256_blendv_epi8(
                    words[i], _mm256_abs_epi32(least),
                    _mm256_castps_si256(_mm256_cmp_ps(values[i], values[i], _CMP_UNORD_Q)));
        store_step(target + x * to_bytes, words, to_bytes, signs, streams);
    }
    *tally += clamped;
    return end;
}

SHARED_INLINE size_t convert_from(SampleType from, const ConvertJob *job, const uint8_t *source,
                                  uint8_t *target, uint64_t *tally) {
    size_t bytes = sample_bytes(job->target->shape.type);
    return bytes == 1   ? convert_in_f32(from, 1, job, source, target, tally)
           : bytes == 2 ? convert_in_f32(from, 2, job, source, target, tally)
                        : convert_in_f32(from, 4, job, source, target, tally);
}

static size_t start_row_in_f32(const ConvertJob *job, const uint8_t *source, uint8_t *target,
                               uint64_t *tally) {
    switch (job->source->shape.type) {
    case SAMPLE_U8:
        return convert_from(SAMPLE_U8, job, source, target, tally);
    case SAMPLE_S8:
        return convert_from(SAMPLE_S8, job, source, target, tally);
    case SAMPLE_U16:
        return convert_from(SAMPLE_U16, job, source, target, tally);
    case SAMPLE_S16:
        return convert_from(SAMPLE_S16, job, source, target, tally);
    default:
        return convert_from(SAMPLE_F32, job, source, target, tally);
    }
}

// Returns whether the conversion casts a narrow type to a 32-bit integer type that holds all of its
// values.
static bool only_widens(const Conversion *conversion, SampleType from, SampleType to) {
    return conversion->mapping == MAPPING_CAST && sample_bytes(from) <= 2 &&
           (to == SAMPLE_S32 || (to == SAMPLE_U32 && !sample_is_signed(from)));
}

static size_t start_widening_row(const ConvertJob *job, const uint8_t *source, uint8_t *target,
                                 uint64_t *tally) {
    (void)tally;
    SampleType from = job->source->shape.type;
    size_t end = row_samples(job->source->shape) / STEP_SAMPLES * STEP_SAMPLES;
    bool streams = can_stream(job->target);
    for (size_t x = 0; x < end; x += STEP_SAMPLES) {
        prefetch_ahead(source + x * sample_bytes(from));
#pragma GCC unroll 4
        for (size_t i = 0; i < STEP_SAMPLES; i += WORDS)
            store_vector(target + 4 * (x + i),
                         load_words(from, source + (x + i) * sample_bytes(from)), streams);
    }
    return end;
}

// In f64 there are too many pairs of types for a loop each, so a step is loaded, mapped and stored
// in turn, each stage with its own choice of type.
enum {
    STEP_QUADS = STEP_SAMPLES / 4,
};

// Converts 64-bit integers to doubles. Putting an integer below 2^32 in the low bits of the double
// 2^52 adds it to that number. Each half is converted exactly in this way, and their sum is rounded
// once.
SHARED_INLINE __m256d join_halves(__m256i integers, __m256d high_bias) {
    __m256i exponent = _mm256_castpd_si256(_mm256_set1_pd(0x1p52));
    __m256d high = _mm256_castsi256_pd(_mm256_srli_epi64(integers, 32) | exponent) - 0x1p52;
    __m256d low = _mm256_castsi256_pd(_mm256_blend_epi32(integers, exponent, 0xaa)) - 0x1p52;
    return _mm256_fmadd_pd(high - high_bias, _mm256_set1_pd(0x1p32), low);
}

SHARED_INLINE __m256d load_quad(SampleType type, const uint8_t *samples, __m256i origins) {
    if (type == SAMPLE_F64)
        return _mm256_castsi256_pd(load_vector(samples));
    if (sample_bytes(type) == 8) {
        __m256i keys = load_vector(samples) ^ _mm256_set1_epi64x((int64_t)sign_bit(type));
        __m256d has_no_origin =
            _mm256_castsi256_pd(_mm256_cmpeq_epi64(origins, _mm256_setzero_si256()));
        __m256d bias = _mm256_set1_pd((double)(sign_bit(type) >> 32));
        return join_halves(_mm256_sub_epi64(keys, origins), _mm256_and_pd(bias, has_no_origin));
    }
    __m128i narrow = sample_bytes(type) == 1   ? _mm_loadu_si32(samples)
                     : sample_bytes(type) == 2 ? _mm_loadu_si64(samples)
                                               : _mm_loadu_si128((const __m128i *)samples);
    switch (type) {
    case SAMPLE_U8:
        return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(narrow));
    case SAMPLE_S8:
        return _mm256_cvtepi32_pd(_mm_cvtepi8_epi32(narrow));
    case SAMPLE_U16:
        return _mm256_cvtepi32_pd(_mm_cvtepu16_epi32(narrow));
    case SAMPLE_S16:
        return _mm256_cvtepi32_pd(_mm_cvtepi16_epi32(narrow));
    case SAMPLE_U32:
        return _mm256_cvtepi32_pd(_mm_xor_si128(narrow, _mm_set1_epi32(INT32_MIN))) + 0x1p31;
    case SAMPLE_S32:
        return _mm256_cvtepi32_pd(narrow);
    default:
        return _mm256_cvtps_pd(_mm_castsi128_ps(narrow));
    }
}

SHARED_INLINE void load_step(__m256d *values, SampleType type, const uint8_t *samples,
                             __m256i origins) {
    switch (type) {
#define LOAD_STEP(id, name, T, least, greatest)                                                    \
    case id:                                                                                       \
        _Pragma("GCC unroll 8") for (size_t i = 0; i < STEP_QUADS; i++) {                          \
            values[i] = load_quad(id, samples + 4 * i * sizeof(T), origins);                       \
        }                                                                                          \
        return;
        FOR_EACH_SAMPLE_TYPE(LOAD_STEP)
#undef LOAD_STEP
    }
    __builtin_unreachable();
}

SHARED_INLINE uint64_t count_true(__m256d truths) {
    return (uint64_t)__builtin_popcount((unsigned)_mm256_movemask_pd(truths));
}

// This is the vector form of clamp_to_f32.
SHARED_INLINE __m256d clamp_quad_to_f32(__m256d values, uint64_t *clamped) {
    __m256d sign = _mm256_and_pd(values, _mm256_set1_pd(-0.0)), size = _mm256_xor_pd(values, sign);
    __m256d overflows = _mm256_and_pd(_mm256_cmp_pd(size, _mm256_set1_pd(FLT_MAX), _CMP_GT_OQ),
                                      _mm256_cmp_pd(size, _mm256_set1_pd(DBL_MAX), _CMP_LE_OQ));
    *clamped += count_true(overflows);
    return _mm256_blendv_pd(values, _mm256_or_pd(sign, _mm256_set1_pd(FLT_MAX)), overflows);
}

// Rounds and clamps four values. Adding 2^52 - least leaves each value's distance from `least` in
// its low bits.
SHARED_INLINE __m256i clamp_quad(__m256d values, __m256d least, __m256d greatest,
                                 uint64_t *clamped) {
    __m256d whole = _mm256_round_pd(values, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
    __m256d numbers = _mm256_and_pd(whole, _mm256_cmp_pd(whole, whole, _CMP_ORD_Q));
    __m256d kept = _mm256_min_pd(_mm256_max_pd(numbers, least), greatest);
    *clamped += count_true(_mm256_cmp_pd(kept, whole, _CMP_NEQ_UQ));
    return _mm256_castpd_si256(kept + (0x1p52 - least));
}

SHARED_INLINE void round_step(uint8_t *target, SampleType type, const __m256d *values, bool streams,
                              uint64_t *clamped) {
    __m256d least = _mm256_set1_pd((double)integer_least(type));
    __m256d greatest = _mm256_set1_pd((double)integer_greatest(type));
    // First try clamp_quad's addition without clamping. Usually the result shows that no clamping
    // is needed.
    __m256i quads[STEP_QUADS], words[STEP_VECTORS], seen = _mm256_setzero_si256();
#pragma GCC unroll 8
    for (size_t i = 0; i < STEP_QUADS; i++) {
        quads[i] = _mm256_castpd_si256(values[i] + (0x1p52 - least));
        seen |= quads[i] ^ _mm256_castpd_si256(_mm256_set1_pd(0x1p52));
    }
    if (!_mm256_testz_si256(seen, repeat_bits(UINT64_MAX << 8 * sample_bytes(type), 8))) {
#pragma GCC unroll 8
        for (size_t i = 0; i < STEP_QUADS; i++)
            quads[i] = clamp_quad(values[i], least, greatest, clamped);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < STEP_VECTORS; i++) {
        __m256 lows = _mm256_shuffle_ps(_mm256_castsi256_ps(quads[2 * i]),
                                        _mm256_castsi256_ps(quads[2 * i + 1]), 0x88);
        words[i] = _mm256_permute4x64_epi64(_mm256_castps_si256(lows), 0xd8);
    }
    if (sample_bytes(type) == 1)
        store_step(target, words, 1, repeat_bits(sign_bit(type), 1), streams);
    else if (sample_bytes(type) == 2)
        store_step(target, words, 2, repeat_bits(sign_bit(type), 2), streams);
    else
        store_step(target, words, 4, repeat_bits(sign_bit(type), 4), streams);
}

SHARED_INLINE void store_real_step(uint8_t *target, SampleType type, const __m256d *values,
                                   bool streams) {
#pragma GCC unroll 8
    for (size_t i = 0; i < STEP_QUADS; i++)
        if (type == SAMPLE_F64)
            store_vector(target + i * VECTOR_BYTES, _mm256_castpd_si256(values[i]), streams);
        else if (i % 2 == 0)
            store_vector(target + i / 2 * VECTOR_BYTES,
                         _mm256_castps_si256(_mm256_set_m128(_mm256_cvtpd_ps(values[i + 1]),
                                                             _mm256_cvtpd_ps(values[i]))),
                         streams);
}

#define LANES_OF(by, field) _mm256_setr_pd(by[0].field, by[1].field, by[2].field, by[3].field)

// This is the vector form of map_f64, and of clamp_to_f32 where that applies.
SHARED_INLINE void map_step(__m256d *values, const Conversion *conversion, SampleType to,
                            uint64_t *clamped) {
    const Coefficients *by = conversion->lanes;
    if (conversion->mapping != MAPPING_CAST)
#pragma GCC unroll 8
        for (size_t i = 0; i < STEP_QUADS; i++)
            values[i] = _mm256_fmadd_pd(values[i], LANES_OF(by, scale), LANES_OF(by, offset));
    else if (to == SAMPLE_F32)
#pragma GCC unroll 8
        for (size_t i = 0; i < STEP_QUADS; i++)
            values[i] = clamp_quad_to_f32(values[i], clamped);
    if (conversion->mapping == MAPPING_STRETCH)
#pragma GCC unroll 8
        for (size_t i = 0; i < STEP_QUADS; i++) {
            __m256d dividend = values[i] * LANES_OF(by, top), inverse = LANES_OF(by, inverse_span);
            __m256d estimate = dividend * inverse;
            __m256d corrected = _mm256_fmadd_pd(
                _mm256_fnmadd_pd(estimate, LANES_OF(by, span), dividend), inverse, estimate);
            values[i] = _mm256_blendv_pd(estimate, corrected,
                                         _mm256_cmp_pd(corrected, corrected, _CMP_ORD_Q));
        }
}

static size_t start_row_in_f64(const ConvertJob *job, const uint8_t *source, uint8_t *target,
                               uint64_t *tally) {
    const Conversion conversion = *job->conversion;
    SampleType from = job->source->shape.type, to = job->target->shape.type;
    __m256i origins = load_vector((const uint8_t *)conversion.origins);
    size_t end = row_samples(job->source->shape) / STEP_SAMPLES * STEP_SAMPLES;
    bool streams = can_stream(job->target);
    uint64_t clamped = 0;
    for (size_t x = 0; x < end; x += STEP_SAMPLES) {
        __m256d values[STEP_QUADS];
        prefetch_ahead(source + x * sample_bytes(from));
        load_step(values, from, source + x * sample_bytes(from), origins);
        map_step(values, &conversion, to, &clamped);
        if (sample_is_float(to))
            store_real_step(target + x * sample_bytes(to), to, values, streams);
        else
            round_step(target + x * sample_bytes(to), to, values, streams, &clamped);
    }
    *tally += clamped;
    return end;
}

static void convert(Executor *exec, const Image *source, const Image *target,
                    const Conversion *conversion, uint64_t *clamped) {
    ConvertJob job = {.source = source,
                      .target = target,
                      .conversion = conversion,
                      .clamped = clamped,
                      .start = NULL};
    // AVX2 has no conversion to 64-bit integers, so plain C does those.
    if (conversion->arithmetic == ARITHMETIC_F32)
        job.start = start_row_in_f32;
    else if (only_widens(conversion, source->shape.type, target->shape.type))
        job.start = start_widening_row;
    else if (conversion->arithmetic == ARITHMETIC_F64 && !sample_is_integer64(target->shape.type))
        job.start = start_row_in_f64;
    convert_rows(exec, job);
}

const ConvertKernels convert_avx2 = {convert};
