// What the harness's own files share.
#pragma once

#include "bench.h"

typedef struct {
    bool skips_cpu, skips_gpu;
    size_t threads;
    size_t width, height;    // one size in place of the usual ones, unless 0
    const char *wanted_rows; // part of a row's name
    size_t misses, failures;
} BenchSettings;

extern BenchSettings bench;

// In milliseconds; NaN for what did not run.
typedef struct {
    double ours, rival;
    size_t bytes;
} Timing;

// The rival is NPP on the GPU and OpenCV on the CPU. A failure is printed and counted.
Timing time_kernel(const Kernel *kernel, Processor processor, Shape shape);
double time_in_opencv(const BenchJob *job, const char *statements);
