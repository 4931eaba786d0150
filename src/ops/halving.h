// One level of a pyramid from the one before, under --round and --nodata.
#pragma once

#include "codec/metadata.h"
#include "kernels/nodata.h"

typedef struct {
    Reduction reduction;
    bool rounds_up; // an odd last row or column is repeated; the filter is then not FILTER_AREA
    NoData nodata;
} HalvingRule;

// False if no sample of this type is the value.
bool sample_to_skip(NoData nodata, SampleType type, SkippedSample *skipped);

static inline Shape halved_up(Shape shape) {
    return resized(shape, divide_up(shape.width, 2), divide_up(shape.height, 2));
}

// Fills levels[1] to levels[count - 1].
void make_levels(Executor *exec, const Image *levels, size_t count, const HalvingRule *rule);
