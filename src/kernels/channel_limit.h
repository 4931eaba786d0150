// Most kernels are written for up to MAX_CHANNELS. They start with this check.
#pragma once

#include "exec/executor.h"

// Fails the executor, and returns false, if the image should have been split into planes.
static inline bool has_few_channels(Executor *exec, Shape shape) {
    return shape.channels <= MAX_CHANNELS ||
           fail(exec->report,
                "this step takes at most %d channels, not %zu; choose some with convert --bands",
                MAX_CHANNELS, shape.channels);
}
