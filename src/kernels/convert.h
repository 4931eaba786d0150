#pragma once

#include "kernels/conversion.h"
#include "kernels/table.h"

typedef struct {
    // The images differ in type alone and do not overlap. Adds the number of samples that did not
    // fit to `*clamped`, which is in the executor's memory.
    void (*convert)(Executor *exec, const Image *source, const Image *target,
                    const Conversion *conversion, uint64_t *clamped);
} ConvertKernels;

DECLARE_KERNELS(ConvertKernels, convert);
