// The loop over rows that the plain and vector fills share.
#pragma once

#include "kernels/fill.h"

typedef struct FillJob FillJob;

struct FillJob {
    const Image *image;
    const Mask *mask;    // NULL selects everything
    const Image *source; // if NULL, `pattern` is written
    // The pattern is stored twice, so that a whole copy can be read from any offset in the first.
    uint8_t pattern[2 * PATTERN_BYTES];
    // This optional function fills as much of a row as it can, from the start, and returns the
    // number of bytes done. It never stops within the bytes of one flag. Plain C does the rest.
    size_t (*start)(const FillJob *job, size_t y);
    const void *start_context;
};

// `value` is NULL where the job has a source.
void fill_rows(Executor *exec, FillJob job, const PixelValue *value);
