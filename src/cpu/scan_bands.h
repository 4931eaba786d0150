// The CPU scans a row in spans that fit the first-level cache. This module shares the spans among
// threads. The three steps that it takes on each span are written in both plain C and AVX2.
#pragma once

#include "kernels/scan_terms.h"

enum {
    // This many samples make whole pixels and whole vectors.
    SPAN_GRAIN = 24,
    SPAN_SAMPLES = 32 * SPAN_GRAIN,
};

// The bits of a term for each channel.
typedef struct {
    uint64_t channel[MAX_CHANNELS];
} PixelTerms;

typedef struct {
    // Combines the term of each sample with the matching term in `above`, which may be `terms`
    // itself.
    void (*accumulate)(const ScanCoding *coding, const uint8_t *samples, const uint8_t *above,
                       uint8_t *terms, size_t count);
    // Scans a span, starting from the totals in `before`, and returns the span's own total. It may
    // continue to the next multiple of SPAN_GRAIN, so the terms up to there must be identities, and
    // it may read one term more. `results` may be the same as `terms`. To bypass the cache,
    // `results` must be aligned to a cache line.
    PixelTerms (*run)(Accumulator accumulator, size_t channels, const PixelTerms *before,
                      const uint8_t *terms, uint8_t *results, size_t count, bool bypass_cache);
    // Converts terms to samples. `bypass_cache` is only a hint.
    void (*store_terms)(const ScanCoding *coding, const uint8_t *terms, uint8_t *samples,
                        size_t count, bool bypass_cache);
} SpanSteps;

void scan_in_bands(const SpanSteps *steps, Executor *exec, const Image *source, const Image *target,
                   ScanAxis axis, ScanOperation operation);

SHARED_INLINE uint64_t combine_terms(Accumulator accumulator, uint64_t a, uint64_t b) {
    if (accumulator == ACCUMULATOR_SUM_F64)
        return bits_of_f64(f64_of_bits(a) + f64_of_bits(b));
    return !accumulates_keys(accumulator) ? a + b : a > b ? a : b;
}
