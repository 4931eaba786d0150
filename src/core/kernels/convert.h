#pragma once

#include "core/conversion.h"
#include "core/kernels/table.h"

// The order keys of the least and greatest finite colour samples. The least is complemented, so
// that zero stands for no samples and both fields only grow.
typedef struct {
    uint64_t not_least, greatest;
} Extremes;

// Images do not overlap, and all pointers but `conversion` are to the executor's memory.
typedef struct {
    // The images differ in type alone. Adds the number of samples that did not fit to `*clamped`.
    void (*convert)(Executor *exec, const Image *source, const Image *target,
                    const Conversion *conversion, uint64_t *clamped);
    // Widens `*extremes` to cover the image.
    void (*find_extremes)(Executor *exec, const Image *source, Extremes *extremes);
    // The images differ in their number of channels alone.
    void (*rechannel)(Executor *exec, const Image *source, const Image *target);
} ConvertKernels;

DECLARE_KERNELS(ConvertKernels, convert);
