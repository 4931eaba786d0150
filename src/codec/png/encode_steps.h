// Plain C and AVX2 each implement these steps of encoding a strip.
#pragma once

#include <stdalign.h>

#include "codec/deflate/block.h"
#include "codec/png/encode.h"

enum {
    STRIP_MARGIN = 64, // vector code reads and writes this far past a strip's bytes
    STRIP_BIT_WORDS = PNG_STRIP_BYTES / 64 + 4,
    // Nearly all runs are shorter than this, and those are handled with tables indexed by length.
    SHORT_RUN = 32,
};

// This holds a strip of the filtered stream, and the runs in it.
typedef struct {
    alignas(64) uint8_t front_margin[STRIP_MARGIN];
    uint8_t bytes[PNG_STRIP_BYTES + STRIP_MARGIN];
    uint32_t size, run_count;
    // These are the start and the end of each run. At least one literal comes before every run.
    uint16_t run_edges[2 * PNG_STRIP_BYTES / (DEFLATE_MIN_RUN + 1) + STRIP_MARGIN];
    // Only the vector code uses these masks, which have a bit for each byte.
    uint64_t non_literals[STRIP_BIT_WORDS], not_small[STRIP_BIT_WORDS];
} Strip;

typedef struct {
    // Returns the costs for png_cheapest_filter. The row must not be the top one.
    uint64_t (*probe_filters)(PngRow row, PngProbes probes);
    // Writes the residuals of the bytes from `x` up to `end`.
    void (*filter)(PngRow row, PngFilter filter, size_t x, size_t end, uint8_t *target);
    void (*find_runs)(Strip *strip);
    // Adds the literals to `counts`. If `is_sampled` is set, small ones count only within the
    // sampling windows.
    void (*count_literals)(const Strip *strip, bool is_sampled, uint32_t *counts);
    void (*put_symbols)(const Strip *strip, const Codeword *code, BitWriter *writer);
} StripSteps;

extern const StripSteps png_steps_plain, png_steps_avx2;

// Implements PngKernels.encode with the steps of the executor's back end.
void png_encode_on_cpu(Executor *exec, const PngBatch *batch);

// Writes the image's whole filtered stream, with the filters that the fast encoder would choose.
void png_filter_image(const Executor *exec, const Image *image, uint8_t *stream);

void png_filter_plain(PngRow row, PngFilter filter, size_t x, size_t end, uint8_t *target);
