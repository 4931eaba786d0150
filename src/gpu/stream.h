// What the files of the GPU back end share.
#pragma once

#include <cuda_runtime_api.h>

#include "exec/executor.h"

struct GpuStream {
    cudaStream_t handle;
    cudaEvent_t drained, stopwatch_started, stopwatch_stopped;
    unsigned multiprocessors;
};

// Turns a CUDA status into a FAILURE_DEVICE that says what was being done.
bool gpu_check(cudaError_t status, const char *action, Report *report);
