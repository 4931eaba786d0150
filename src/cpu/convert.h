// The loop over rows that the plain and vector conversions share.
#pragma once

#include "kernels/convert.h"

typedef struct ConvertJob ConvertJob;

struct ConvertJob {
    const Image *source, *target;
    const Conversion *conversion;
    uint64_t *clamped;
    // This optional function converts as much of a row as it can, from the start, and returns the
    // number of samples done. It adds the number that it clamped to `*tally`. Plain C does the
    // rest.
    size_t (*start)(const ConvertJob *job, const uint8_t *source, uint8_t *target, uint64_t *tally);
};

void convert_rows(Executor *exec, ConvertJob job);
