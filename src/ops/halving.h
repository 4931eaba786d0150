// Making each level of a pyramid from the one before, as --round and --nodata ask.
#pragma once

#include "kernels/nodata.h"
#include "kernels/pyramid.h"
#include "ops/validity.h"

typedef struct {
    Reduction reduction;
    // An odd last row or column is repeated. The filter cannot be FILTER_AREA then.
    bool rounds_up;
    NoData nodata;
    Roles roles;
} HalvingRule;

// Fills levels[1] to levels[count - 1].
void make_levels(Executor *exec, const Image *levels, size_t count, const HalvingRule *rule);
