// Finding the range of an image's valid samples on the host, from the whole image or from its
// strips.
#pragma once

#include "kernels/extremes.h"
#include "kernels/skipped.h"

enum {
    RANGE_DIGIT_BITS = 16,
    RANGE_HEAP_BYTES = 2 * sizeof(uint64_t) << RANGE_DIGIT_BITS,
};

typedef struct {
    SkippedSample skipped;
    size_t alpha; // This band is left out, unless it is 0.
    double clip;  // So is this percentage of the samples at each end.
} RangeRule;

// Zero is ready for use. With `clip`, each pass counts the next 16 bits of the two samples that
// bound the range, so the result is exact.
typedef struct {
    Extremes range;
    size_t known_bits;
    uint64_t prefixes[2], ranks[2]; // Each bound has this rank among the samples with its prefix.
    uint64_t *counts;
} RangeFinder;

void range_take(RangeFinder *finder, const RangeRule *rule, const Image *rows, Report *report);
// Returns whether all rows have to be taken once more. Otherwise `range` is final.
bool range_end_pass(RangeFinder *finder, const RangeRule *rule, SampleType type);
void range_release(RangeFinder *finder);
