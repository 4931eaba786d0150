// The loop over rows that the plain and vector changes of channels share.
#pragma once

#include "kernels/rechannel.h"

typedef struct RechannelJob RechannelJob;

struct RechannelJob {
    const Image *source, *target;
    // This optional function does as much of a row as it can, from the start, and returns the
    // number of pixels done. Plain C does the rest.
    size_t (*start)(const RechannelJob *job, const uint8_t *source, uint8_t *target);
    const void *start_context;
};

void rechannel_rows(Executor *exec, RechannelJob job);
