#include "cpu/scan.h"
#include "cpu/vectors_avx2.h"

SHARED_INLINE __m256i broadcast(Accumulator accumulator, uint64_t bits) {
    return accumulator_bytes(accumulator) == 4 ? _mm256_set1_epi32((int)bits)
                                               : _mm256_set1_epi64x((long long)bits);
}

SHARED_INLINE __m256i combine(Accumulator accumulator, __m256i a, __m256i b) {
    __m256i top = _mm256_set1_epi64x(INT64_MIN); // the only 64-bit comparison is a signed one
    switch (accumulator) {
    case ACCUMULATOR_SUM_32:
        return _mm256_add_epi32(a, b);
    case ACCUMULATOR_SUM_64:
        return _mm256_add_epi64(a, b);
    case ACCUMULATOR_SUM_F64:
        return (__m256i)_mm256_add_pd((__m256d)a, (__m256d)b);
    case ACCUMULATOR_KEY_32:
        return _mm256_max_epu32(a, b);
    default:
        return _mm256_blendv_epi8(b, a, _mm256_cmpgt_epi64(a ^ top, b ^ top));
    }
}

// Loads samples of `bytes` each, and zero-extends them to fill a vector with lanes of `lane_bytes`.
SHARED_INLINE __m256i load_widened(const uint8_t *samples, size_t bytes, size_t lane_bytes) {
    if (bytes == lane_bytes)
        return load_vector(samples);
    __m128i narrow = lane_bytes == 2 * bytes   ? _mm_loadu_si128((const void *)samples)
                     : lane_bytes == 4 * bytes ? _mm_loadu_si64(samples)
                                               : _mm_loadu_si32(samples);
    if (lane_bytes == 4)
        return bytes == 1 ? _mm256_cvtepu8_epi32(narrow) : _mm256_cvtepu16_epi32(narrow);
    return bytes == 1   ? _mm256_cvtepu8_epi64(narrow)
           : bytes == 2 ? _mm256_cvtepu16_epi64(narrow)
                        : _mm256_cvtepu32_epi64(narrow);
}

// These two are the vector forms of key_of_f32 and f32_of_key.
SHARED_INLINE __m256i keys_of_floats(__m256i bits) {
    __m256i mantissa = _mm256_set1_epi32(0x7fffff), sign = _mm256_set1_epi32(INT32_MIN);
    __m256i keys = _mm256_sub_epi32(bits ^ (_mm256_srai_epi32(bits, 31) | sign), mantissa);
    return keys & (__m256i)_mm256_cmp_ps((__m256)bits, (__m256)bits, _CMP_ORD_Q);
}

SHARED_INLINE __m256i floats_of_keys(__m256i keys) {
    __m256i ranked = _mm256_add_epi32(keys, _mm256_set1_epi32(0x7fffff));
    return ranked ^ (_mm256_srai_epi32(~ranked, 31) | _mm256_set1_epi32(INT32_MIN));
}

// `is_simple` says that samples are neither signed integers, nor squared, nor ranked floats.
SHARED_INLINE __m256i load_terms(const ScanCoding *coding, Accumulator accumulator, size_t bytes,
                                 bool is_simple, const uint8_t *samples) {
    bool squares = !is_simple && coding->operation == SCAN_SUM_OF_SQUARES;
    __m256i terms = load_widened(samples, bytes, accumulator_bytes(accumulator));
    __m256i sign = broadcast(accumulator, is_simple ? 0 : sign_bit(coding->source));
    if (accumulates_keys(accumulator)) {
        terms ^= broadcast(accumulator, coding->flip);
        return is_simple ? terms : keys_of_floats(terms);
    }
    if (accumulator == ACCUMULATOR_SUM_32) {
        terms = _mm256_sub_epi32(terms ^ sign, sign);
        return squares ? _mm256_mullo_epi32(terms, terms) : terms;
    }
    if (accumulator == ACCUMULATOR_SUM_64) {
        terms = _mm256_sub_epi64(terms ^ sign, sign);
        return squares ? _mm256_mul_epi32(terms, terms) : terms;
    }
    __m256d values = (__m256d)terms;
    if (bytes == 4) {
        values = _mm256_cvtps_pd(_mm_loadu_ps((const float *)samples));
    } else if (bytes < 4) {
        // From 2^52 to 2^53, the lowest bit of a double is worth exactly 1.
        __m256i base = (__m256i)_mm256_set1_pd(0x1p52) | sign;
        values = _mm256_sub_pd((__m256d)(terms ^ base), (__m256d)base);
    }
    return (__m256i)(squares ? _mm256_mul_pd(values, values) : values);
}

// Handles the samples that fill whole vectors, and returns their number.
SHARED_INLINE size_t accumulate_as(ScanCoding coding, Accumulator accumulator, size_t bytes,
                                   bool is_simple, const uint8_t *samples, const uint8_t *above,
                                   uint8_t *terms, size_t count) {
    size_t term_bytes = accumulator_bytes(accumulator), lanes = VECTOR_BYTES / term_bytes;
    size_t whole = count / lanes * lanes;
#pragma GCC unroll 2
    for (size_t i = 0; i < whole; i += lanes) {
        __m256i next = load_terms(&coding, accumulator, bytes, is_simple, samples + i * bytes);
        _mm256_storeu_si256((void *)(terms + i * term_bytes),
                            combine(accumulator, load_vector(above + i * term_bytes), next));
    }
    return whole;
}

// AVX2 neither multiplies 64-bit integers nor converts them.
static bool has_vector_terms(const ScanCoding *coding) {
    bool is_narrow = sample_bytes(coding->source) <= 2;
    if (coding->accumulator == ACCUMULATOR_SUM_F64)
        return (is_narrow || sample_is_float(coding->source)) &&
               coding->operation != SCAN_SUM_OF_MAGNITUDES;
    if (coding->accumulator == ACCUMULATOR_SUM_64)
        return is_narrow || coding->operation == SCAN_SUM;
    return coding->source != SAMPLE_F64;
}

static size_t accumulate_vectors(const ScanCoding *coding, const uint8_t *samples,
                                 const uint8_t *above, uint8_t *terms, size_t count) {
    SampleType type = coding->source;
    bool is_simple =
        accumulates_keys(coding->accumulator)
            ? !sample_is_float(type)
            : coding->operation == SCAN_SUM && (sample_is_float(type) || !sample_is_signed(type));
#define ACCUMULATE_WIDTH(id, bytes)                                                                \
    if (coding->accumulator == (id) && sample_bytes(type) == (bytes) &&                            \
        (bytes) <= accumulator_bytes(id))                                                          \
        return is_simple ? accumulate_as(*coding, id, bytes, true, samples, above, terms, count)   \
                         : accumulate_as(*coding, id, bytes, false, samples, above, terms, count);
#define ACCUMULATE_WIDTHS(id)                                                                      \
    ACCUMULATE_WIDTH(id, 1) ACCUMULATE_WIDTH(id, 2) ACCUMULATE_WIDTH(id, 4) ACCUMULATE_WIDTH(id, 8)
    ACCUMULATE_WIDTHS(ACCUMULATOR_SUM_32)
    ACCUMULATE_WIDTHS(ACCUMULATOR_SUM_64)
    ACCUMULATE_WIDTHS(ACCUMULATOR_SUM_F64)
    ACCUMULATE_WIDTHS(ACCUMULATOR_KEY_32)
    ACCUMULATE_WIDTH(ACCUMULATOR_KEY_64, 8)
#undef ACCUMULATE_WIDTHS
#undef ACCUMULATE_WIDTH
    return 0;
}

static void accumulate(const ScanCoding *coding, const uint8_t *samples, const uint8_t *above,
                       uint8_t *terms, size_t count) {
    size_t done =
        has_vector_terms(coding) ? accumulate_vectors(coding, samples, above, terms, count) : 0;
    size_t offset = done * accumulator_bytes(coding->accumulator);
    if (done < count)
        plain_span_steps.accumulate(coding, samples + done * sample_bytes(coding->source),
                                    above + offset, terms + offset, count - done);
}

// A vector is scanned half by half, so that only one permutation crosses between the halves.
SHARED_INLINE __m256i run_vectors(Accumulator accumulator, size_t pixel_size, __m256i offsets,
                                  const uint8_t *terms, uint8_t *results, size_t bytes,
                                  bool bypass_cache) {
    __m256i zero = _mm256_setzero_si256(), carry = zero;
#pragma GCC unroll 2
    for (size_t i = 0; i < bytes; i += VECTOR_BYTES) {
        __m256i vector = load_vector(terms + i), total = vector;
        if (pixel_size <= 4)
            vector = combine(accumulator, vector, _mm256_slli_si256(vector, 4));
        if (pixel_size <= 8)
            vector = combine(accumulator, vector, _mm256_slli_si256(vector, 8));
        if (pixel_size <= 16) {
            __m256i last = pixel_size == 4   ? _mm256_shuffle_epi32(vector, 0xff)
                           : pixel_size == 8 ? _mm256_shuffle_epi32(vector, 0xee)
                                             : vector;
            __m256i other = _mm256_permute2x128_si256(last, last, 0x01);
            vector = combine(accumulator, vector, _mm256_blend_epi32(zero, other, 0xf0));
            total = combine(accumulator, last, other);
        }
        store_vector(results + i,
                     combine(accumulator, offsets, combine(accumulator, carry, vector)),
                     bypass_cache);
        carry = combine(accumulator, carry, total);
    }
    return carry;
}

// Packs four pixels of three terms, each in its own register, into three registers, and stores
// those.
SHARED_INLINE void store_triples(size_t term_bytes, uint8_t *results, const __m256i pixels[4],
                                 bool bypass_cache) {
    if (term_bytes == 8) {
        __m256i second = _mm256_permute4x64_epi64(pixels[1], 0x09);
        __m256i third = _mm256_permute4x64_epi64(pixels[2], 0x42);
        __m256i fourth = _mm256_permute4x64_epi64(pixels[3], 0x90);
        store_vector(results, _mm256_blend_epi32(pixels[0], second, 0xc0), bypass_cache);
        store_vector(results + 32, _mm256_blend_epi32(second, third, 0xf0), bypass_cache);
        store_vector(results + 64, _mm256_blend_epi32(third, fourth, 0xfc), bypass_cache);
        return;
    }
    __m128i second = _mm_shuffle_epi32(_mm256_castsi256_si128(pixels[1]), 0x09);
    __m128i third = _mm_shuffle_epi32(_mm256_castsi256_si128(pixels[2]), 0x42);
    __m128i fourth = _mm_shuffle_epi32(_mm256_castsi256_si128(pixels[3]), 0x90);
    __m128i packed[] = {_mm_blend_epi32(_mm256_castsi256_si128(pixels[0]), second, 0x8),
                        _mm_blend_epi32(second, third, 0xc), _mm_blend_epi32(third, fourth, 0xe)};
#pragma GCC unroll 3
    for (size_t i = 0; i < COUNT_OF(packed); i++)
        if (bypass_cache)
            _mm_stream_si128((__m128i *)results + i, packed[i]);
        else
            _mm_storeu_si128((__m128i *)results + i, packed[i]);
}

// Pixels of three channels do not fill a vector evenly, so they are scanned one at a time, with one
// lane unused.
SHARED_INLINE __m256i run_triples(Accumulator accumulator, __m256i offsets, const uint8_t *terms,
                                  uint8_t *results, size_t bytes, bool bypass_cache) {
    size_t term_bytes = accumulator_bytes(accumulator), pixel_size = 3 * term_bytes;
    __m256i carry = _mm256_setzero_si256(), pixels[4];
    for (size_t i = 0; i < bytes; i += COUNT_OF(pixels) * pixel_size) {
#pragma GCC unroll 4
        for (size_t k = 0; k < COUNT_OF(pixels); k++) {
            const void *pixel = terms + i + k * pixel_size;
            carry = combine(accumulator, carry,
                            term_bytes == 8 ? load_vector(pixel)
                                            : _mm256_zextsi128_si256(_mm_loadu_si128(pixel)));
            pixels[k] = combine(accumulator, offsets, carry);
        }
        store_triples(term_bytes, results + i, pixels, bypass_cache);
    }
    return carry;
}

SHARED_INLINE PixelTerms run_as(Accumulator accumulator, size_t channels, const PixelTerms *before,
                                const uint8_t *terms, uint8_t *results, size_t count,
                                bool bypass_cache) {
    size_t bytes = accumulator_bytes(accumulator);
    uint64_t a = before->channel[0], b = before->channel[1 % channels];
    uint64_t c = before->channel[2 % channels], d = before->channel[3 % channels];
    __m256i offsets =
        bytes == 8 ? _mm256_setr_epi64x((int64_t)a, (int64_t)b, (int64_t)c, (int64_t)d)
                   : _mm256_broadcastsi128_si256(_mm_setr_epi32((int)a, (int)b, (int)c, (int)d));
    __m256i carry = channels == 3 ? run_triples(accumulator, offsets, terms, results, count * bytes,
                                                bypass_cache)
                                  : run_vectors(accumulator, channels * bytes, offsets, terms,
                                                results, count * bytes, bypass_cache);
    // Without this, GCC keeps the carry in memory, and one ordinary store among streaming stores
    // halves their speed.
    __asm__("" : "+x"(carry));
    PixelTerms total;
    _mm256_storeu_si256((void *)&total,
                        bytes == 8 ? carry : _mm256_cvtepu32_epi64(_mm256_castsi256_si128(carry)));
    return total;
}

static PixelTerms run(Accumulator accumulator, size_t channels, const PixelTerms *before,
                      const uint8_t *terms, uint8_t *results, size_t count, bool bypass_cache) {
#define RUN_CHANNELS(id, chosen)                                                                   \
    if (accumulator == (id) && channels == (chosen))                                               \
        return bypass_cache && !accumulates_keys(id)                                               \
                   ? run_as(id, chosen, before, terms, results, count, true)                       \
                   : run_as(id, chosen, before, terms, results, count, false);
#define RUN_ACCUMULATOR(id)                                                                        \
    RUN_CHANNELS(id, 1) RUN_CHANNELS(id, 2) RUN_CHANNELS(id, 3) RUN_CHANNELS(id, 4)
    FOR_EACH_ACCUMULATOR(RUN_ACCUMULATOR)
#undef RUN_ACCUMULATOR
#undef RUN_CHANNELS
    __builtin_unreachable();
}

static void copy_past_cache(uint8_t *target, const uint8_t *source, size_t bytes) {
    size_t done = min_size(-(uintptr_t)target % CACHE_LINE, bytes);
    memcpy(target, source, done);
    for (; done + CACHE_LINE <= bytes; done += CACHE_LINE)
        for (size_t i = done; i < done + CACHE_LINE; i += VECTOR_BYTES)
            store_vector(target + i, load_vector(source + i), true);
    memcpy(target + done, source + done, bytes - done);
}

// Converts 32-bit terms to samples, as far as they fill whole vectors. Returns the number done.
static size_t store_vectors(ScanCoding coding, const uint8_t *terms, uint8_t *samples,
                            size_t count) {
    size_t bytes = sample_bytes(coding.target), whole = count / 8 * 8;
    __m256i flip = broadcast(ACCUMULATOR_KEY_32, coding.flip);
    __m256i low_bytes = _mm256_set1_epi32(0x0c080400);
    __m256i low_words = _mm256_set1_epi64x(0x0d0c090805040100);
    __m256i both_halves = _mm256_setr_epi32(0, 5, 0, 0, 0, 0, 0, 0);
    for (size_t i = 0; i < whole; i += 8) {
        __m256i vector = load_vector(terms + 4 * i);
        vector = flip ^ (coding.target == SAMPLE_F32 ? floats_of_keys(vector) : vector);
        if (bytes == 1) {
            vector =
                _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(vector, low_bytes), both_halves);
            _mm_storeu_si64(samples + i, _mm256_castsi256_si128(vector));
        } else if (bytes == 2) {
            vector = _mm256_permute4x64_epi64(_mm256_shuffle_epi8(vector, low_words), 0x08);
            _mm_storeu_si128((void *)(samples + 2 * i), _mm256_castsi256_si128(vector));
        } else {
            _mm256_storeu_si256((void *)(samples + 4 * i), vector);
        }
    }
    return whole;
}

static void store_terms(const ScanCoding *coding, const uint8_t *terms, uint8_t *samples,
                        size_t count, bool bypass_cache) {
    size_t bytes = sample_bytes(coding->target),
           term_bytes = accumulator_bytes(coding->accumulator);
    if (!accumulates_keys(coding->accumulator) && bytes == term_bytes) {
        if (bypass_cache)
            copy_past_cache(samples, terms, count * bytes);
        else
            memcpy(samples, terms, count * bytes);
        return;
    }
    size_t done = term_bytes == 4 ? store_vectors(*coding, terms, samples, count) : 0;
    plain_span_steps.store_terms(coding, terms + done * term_bytes, samples + done * bytes,
                                 count - done, bypass_cache);
}

static void scan(Executor *exec, const Image *source, const Image *target, ScanAxis axis,
                 ScanOperation operation) {
    static const SpanSteps steps = {
        .accumulate = accumulate, .run = run, .store_terms = store_terms};
    scan_in_bands(&steps, exec, source, target, axis, operation);
}

const ScanKernels scan_avx2 = {scan};
