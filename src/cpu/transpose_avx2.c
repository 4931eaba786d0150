#include "core/kernels/transpose.h"

static void orient(Executor *exec, const Image *source, const Image *target,
                   Orientation orientation) {
    transpose_plain.orient(exec, source, target, orientation);
}

const TransposeKernels transpose_avx2 = {orient};
