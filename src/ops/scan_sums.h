// Which types hold a scan's sums, judged by the worst that an image of its shape could give.
#pragma once

#include "kernels/scan.h"

typedef struct {
    Shape input;
    ScanAxis axis;
    bool squared;
} Sums;

// Whether `type` holds every sum exactly. None does if the input holds floats.
bool sums_fit(Sums sums, SampleType type);

SampleType default_sum_type(Sums sums);

// Sets how far f64 sums may differ between devices, which is 1e-12 of the sum of magnitudes. It
// needs a CPU executor.
void bound_sum_errors(Executor *exec, Sums sums, const Image *input, const Image *bounds);
