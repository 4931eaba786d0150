// The loop over rows that the plain and vector changes of channels share.
#pragma once

#include "kernels/rechannel.h"

typedef struct RechannelJob RechannelJob;

struct RechannelJob {
    const Image *source, *target;
    // Does as much of a row as it can, from the start, and returns how many pixels. Plain C does
    // the rest. May be NULL.
    size_t (*start)(const RechannelJob *job, const uint8_t *source, uint8_t *target);
    const void *start_context;
};

void rechannel_rows(Executor *exec, RechannelJob job);
