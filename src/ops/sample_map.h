// Changing a frame's sample type and range, so that its mask and its no-data stay what they are.
#pragma once

#include "kernels/extremes.h"
#include "ops/operation.h"

typedef enum {
    MAP_CAST,
    MAP_AFFINE,
    MAP_RESCALE,   // The full range, or that up to the frame's maxval, goes to the full range.
    MAP_NORMALIZE, // So does the range of the valid samples.
} MapKind;

typedef struct {
    MapKind kind;
    SampleType type;
    double scale, offset;  // These are for MAP_AFFINE.
    double clip;           // MAP_NORMALIZE leaves out this percentage of the samples at each end.
    const Extremes *range; // If this is not NULL, MAP_NORMALIZE need not look for the range.
} SampleMap;

// It brings the frame's metadata up to date, apart from the scales of its bands.
void map_frame(Executor *exec, Frame *frame, const SampleMap *map);
