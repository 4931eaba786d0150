// The loop over rows that the plain and vector fills share.
#pragma once

#include "kernels/fill.h"

typedef struct FillJob FillJob;

struct FillJob {
    const Image *image;
    const Mask *mask;    // NULL selects everything
    const Image *source; // NULL takes the pattern
    // Two turns of the value, so that one turn can be read from any phase.
    uint8_t pattern[2 * PATTERN_BYTES];
    // Does as much of a row as it can, from the start, and returns how many bytes: whole flags'
    // worth. Plain C does the rest. May be NULL.
    size_t (*start)(const FillJob *job, size_t y);
    const void *start_context;
};

// `value` is NULL where the job has a source.
void fill_rows(Executor *exec, FillJob job, const PixelValue *value);
