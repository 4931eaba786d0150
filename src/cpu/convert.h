// The loop over rows that the plain and vector conversions share.
#pragma once

#include "kernels/convert.h"

typedef struct ConvertJob ConvertJob;

struct ConvertJob {
    const Image *source, *target;
    const Conversion *conversion;
    uint64_t *clamped;
    // Does as much of a row as it can, from the start, adds to `*tally` what it clamps, and returns
    // how many samples it did. Plain C does the rest. May be NULL.
    size_t (*start)(const ConvertJob *job, const uint8_t *source, uint8_t *target, uint64_t *tally);
};

void convert_rows(Executor *exec, ConvertJob job);
