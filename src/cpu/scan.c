#include "cpu/scan.h"

// A vector register holds this many 64-bit terms.
enum {
    GROUP_SAMPLES = 4,
};

SHARED_INLINE uint64_t term_of_sample(const ScanCoding *coding, Accumulator accumulator,
                                      SampleType type, uint64_t bits) {
    bool squares = coding->operation == SCAN_SUM_OF_SQUARES;
    if (accumulates_keys(accumulator))
        return key_of_sample(type, coding->flip, bits);
    if (accumulator != ACCUMULATOR_SUM_F64) {
        uint64_t whole = (uint64_t)sign_extended(type, bits);
        return squares ? whole * whole : whole;
    }
    double value = value_of_bits(type, bits);
    if (coding->operation == SCAN_SUM_OF_MAGNITUDES)
        value = fabs(value);
    return bits_of_f64(squares ? value * value : value);
}

SHARED_INLINE void accumulate_as(ScanCoding coding, Accumulator accumulator, const uint8_t *samples,
                                 const uint8_t *above, uint8_t *terms, size_t count) {
    size_t bytes = accumulator_bytes(accumulator);
    for (size_t i = 0; i < count; i++) {
        uint64_t term = term_of_sample(&coding, accumulator, coding.source,
                                       load_bits(samples, i, sample_bytes(coding.source)));
        store_bits(terms, i, bytes, combine_terms(accumulator, load_bits(above, i, bytes), term));
    }
}

static void accumulate(const ScanCoding *coding, const uint8_t *samples, const uint8_t *above,
                       uint8_t *terms, size_t count) {
#define ACCUMULATE_IF_CHOSEN(id)                                                                   \
    if (coding->accumulator == (id))                                                               \
        accumulate_as(*coding, id, samples, above, terms, count);
    FOR_EACH_ACCUMULATOR(ACCUMULATE_IF_CHOSEN)
#undef ACCUMULATE_IF_CHOSEN
}

// f64 sums depend on the order of additions, so this follows the vector code. Each group is scanned
// by itself, first within pairs of pixels, and is then added to the last pixel of the group before.
SHARED_INLINE PixelTerms run_as(Accumulator accumulator, size_t channels, PixelTerms before,
                                const uint8_t *terms, uint8_t *results, size_t count) {
    size_t bytes = accumulator_bytes(accumulator), length = GROUP_SAMPLES / channels * channels;
    PixelTerms total = {{0}};
    for (size_t start = 0; start < count; start += length) {
        uint64_t group[GROUP_SAMPLES] = {0};
        for (size_t i = 0; i < length; i++)
            group[i] = load_bits(terms, start + i, bytes);
        if (channels == 1) {
            group[1] = combine_terms(accumulator, group[0], group[1]);
            group[3] = combine_terms(accumulator, group[2], group[3]);
        }
        if (channels <= 2) {
            group[2] = combine_terms(accumulator, group[2 - channels], group[2]);
            group[3] = combine_terms(accumulator, group[1], group[3]);
        }
        PixelTerms earlier = total;
        for (size_t i = 0, c = 0; i < length; i++, c = c + 1 < channels ? c + 1 : 0) {
            total.channel[c] = combine_terms(accumulator, earlier.channel[c], group[i]);
            store_bits(results, start + i, bytes,
                       combine_terms(accumulator, before.channel[c], total.channel[c]));
        }
    }
    return total;
}

static PixelTerms run(Accumulator accumulator, size_t channels, const PixelTerms *before,
                      const uint8_t *terms, uint8_t *results, size_t count, bool bypass_cache) {
    (void)bypass_cache;
#define RUN_IF_CHOSEN(id)                                                                          \
    if (accumulator == (id))                                                                       \
        return run_as(id, channels, *before, terms, results, count);
    FOR_EACH_ACCUMULATOR(RUN_IF_CHOSEN)
#undef RUN_IF_CHOSEN
    __builtin_unreachable();
}

static void store_terms(const ScanCoding *coding, const uint8_t *terms, uint8_t *samples,
                        size_t count, bool bypass_cache) {
    (void)bypass_cache;
    ScanCoding own = *coding;
    for (size_t i = 0; i < count; i++) {
        uint64_t term = load_bits(terms, i, accumulator_bytes(own.accumulator));
        store_bits(samples, i, sample_bytes(own.target),
                   accumulates_keys(own.accumulator) ? sample_of_key(own.target, own.flip, term)
                                                     : term);
    }
}

const SpanSteps plain_span_steps = {
    .accumulate = accumulate, .run = run, .store_terms = store_terms};

static void scan(Executor *exec, const Image *source, const Image *target, ScanAxis axis,
                 ScanOperation operation) {
    scan_in_bands(&plain_span_steps, exec, source, target, axis, operation);
}

const ScanKernels scan_plain = {scan};
