// The loops over rows that the plain and vector conversions share.
#pragma once

#include "core/kernels/convert.h"

typedef struct ConvertJob ConvertJob;

// Does as much of a row as it can, from the start, and returns how much: a multiple of
// CONVERSION_LANES samples, or for a change of channels any number of pixels. Plain C does the
// rest.
typedef size_t (*RowStart)(const ConvertJob *job, const uint8_t *source, uint8_t *target,
                           void *tally);

struct ConvertJob {
    const Image *source, *target;
    const Conversion *conversion;
    void *tally;    // the count of clamped samples, or the Extremes
    RowStart start; // may be NULL
    const void *start_context;
};

void convert_rows(Executor *exec, ConvertJob job);
void find_extremes_in_rows(Executor *exec, ConvertJob job);
void rechannel_rows(Executor *exec, ConvertJob job);

static inline void widen_extremes(Extremes *extremes, uint64_t least, uint64_t greatest) {
    extremes->not_least = ~least > extremes->not_least ? ~least : extremes->not_least;
    extremes->greatest = greatest > extremes->greatest ? greatest : extremes->greatest;
}
