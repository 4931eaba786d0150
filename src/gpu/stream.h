// What the files of the GPU back end share.
#pragma once

#include <cuda_runtime_api.h>

#include "exec/executor.h"

struct GpuStream {
    cudaStream_t handle;
    cudaEvent_t drained, stopwatch_started, stopwatch_stopped;
    unsigned multiprocessors;
    // These hold the arguments of a batch's launches, in pinned memory and on the device.
    uint8_t *staged_tables, *tables;
    size_t table_bytes;
};

// One launch of a kernel for many executors. Both arrays are in device memory.
struct MergedLaunch {
    cudaStream_t stream;
    unsigned blocks, threads, shared_bytes, executor_count;
    const void *arguments; // one set for each executor
    // For each executor, this holds the index of the block after its last one.
    const unsigned *ends;
};

// Enqueues a copy on the copy engine.
void gpu_transfer(GpuStream *stream, const RowCopy *copy, Report *report);
void gpu_wait(GpuStream *stream, Report *report);

// These copy and set memory with kernels, which, unlike transfers, can serve a whole batch in one
// launch. They cannot access pageable memory.
void gpu_copy_by_kernel(Executor *exec, const RowCopy *copy);
void gpu_set_by_kernel(Executor *exec, void *target, uint8_t value, size_t bytes);

// Loads one small kernel. All kernels are compiled alike, so its status stands for them all.
cudaError_t gpu_load_probe(void);

// Turns a CUDA status into a FAILURE_DEVICE that says what was being done.
bool gpu_check(cudaError_t status, const char *action, Report *report);
