#pragma once

#include "kernels/table.h"

typedef struct {
    // `target` has the shape oriented(source->shape, orientation) and does not overlap `source`.
    void (*orient)(Executor *exec, const Image *source, const Image *target,
                   Orientation orientation);
} TransposeKernels;

DECLARE_KERNELS(TransposeKernels, transpose);
