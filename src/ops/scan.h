// Running sums, minima and maxima of a frame.
#pragma once

#include "kernels/scan.h"
#include "ops/operation.h"

enum {
    TYPE_BY_WORST_CASE = -1,
};

typedef struct {
    ScanAxis axis;
    ScanOperation operation;
    int type;
    bool squared, exclusive, pad;
} ScanSettings;

extern const Operation scan_operation;
