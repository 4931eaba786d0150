#pragma once

#include "kernels/table.h"

typedef enum {
    AXIS_XY,
    AXIS_X,
    AXIS_Y,
    AXIS_FLAT,
} ScanAxis;

typedef enum {
    SCAN_SUM,
    SCAN_MIN,
    SCAN_MAX,
    SCAN_SUM_OF_SQUARES,
    // This sums into f64, on the CPU only. It bounds the rounding error of a sum.
    SCAN_SUM_OF_MAGNITUDES,
} ScanOperation;

typedef struct {
    // Computes an inclusive scan. `target` has the size and channels of `source` and does not
    // overlap it. For min and max it has the same type. For sums it is f64 or, if `source` holds
    // integers, any integer type at least as wide, in which they wrap.
    void (*scan)(Executor *exec, const Image *source, const Image *target, ScanAxis axis,
                 ScanOperation operation);
} ScanKernels;

DECLARE_KERNELS(ScanKernels, scan);
