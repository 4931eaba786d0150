// What the files of the GPU back end share.
#pragma once

#include <cuda_runtime_api.h>

#include "exec/executor.h"

struct GpuStream {
    cudaStream_t handle;
    cudaEvent_t drained, stopwatch_started, stopwatch_stopped;
    unsigned multiprocessors;
    // The arguments of a batch's launches, and their copy on the device.
    uint8_t *staged_tables, *tables;
    size_t table_bytes;
};

// One kernel for many pieces. Both arrays lie on the device.
struct MergedLaunch {
    cudaStream_t stream;
    unsigned blocks, threads, shared_bytes, pieces;
    const void *arguments; // of each piece
    const unsigned *ends;  // the block after each piece's last
};

// Copies by the copy engine.
void gpu_transfer(GpuStream *stream, const RowCopy *copy, Report *report);
void gpu_wait(GpuStream *stream, Report *report);

// As kernels, which unlike transfers can serve a whole batch at once. They take no pageable memory.
void gpu_copy_by_kernel(Executor *exec, const RowCopy *copy);
void gpu_set_by_kernel(Executor *exec, void *target, uint8_t value, size_t bytes);

// Turns a CUDA status into a FAILURE_DEVICE that says what was being done.
bool gpu_check(cudaError_t status, const char *action, Report *report);
