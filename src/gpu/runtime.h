// The GPU back end as the rest of the program sees it, with no CUDA type in sight.
#pragma once

#include "exec/executor.h"

extern const bool gpu_is_built_in;
extern const MemorySpace device_memory, pinned_memory;

typedef struct {
    char name[256];
    int capability_major, capability_minor;
    size_t memory_bytes;
} GpuDescription;

// Starts the driver and returns the number of GPUs. If there is none, it returns 0 and reports
// FAILURE_NO_DEVICE with the reason.
size_t gpu_count(Report *report);
bool gpu_describe(size_t index, GpuDescription *description, Report *report);

// Selects GPU `index` for the calling thread, and starts it if need be. The functions below need a
// selected GPU.
bool gpu_select(size_t index, Report *report);
// If the GPU or its driver cannot run this build's kernels, it reports FAILURE_NO_DEVICE.
bool gpu_can_run_kernels(Report *report);
size_t gpu_free_memory(Report *report);
// Returns whether the GPU uses the host's memory, as on a Jetson.
bool gpu_shares_host_memory(size_t index, Report *report);

// If `sleeps` is set, a thread that waits for the stream gives up its CPU. Otherwise it spins, and
// wakes sooner.
GpuStream *gpu_stream_open(bool sleeps, Report *report);
// The kernels of this stream go ahead of those that wait in others. Its waits sleep.
GpuStream *gpu_stream_open_urgent(Report *report);
void gpu_stream_close(GpuStream *stream);
// Waits for all work that anything in the process has queued on the stream's GPU so far.
bool gpu_wait_for_all(GpuStream *stream, Report *report);

// The executor shares the report of `host`. An executor that only counts needs no stream and no
// GPU.
Executor gpu_executor(Allocator *allocator, GpuStream *stream, Executor *host);

// Sends the commands that these executors have queued to the GPU, merging matching launches into
// one. A failure in `report` applies to all of them. A stream runs one batch at a time.
void gpu_begin_batch(GpuStream *stream, Executor *const *executors, size_t count, Report *report);
// Waits for that batch, and runs its host steps and any work that they add.
void gpu_end_batch(GpuStream *stream, Executor *const *executors, size_t count, Report *report);

static inline void gpu_run_batch(GpuStream *stream, Executor *const *executors, size_t count,
                                 Report *report) {
    gpu_begin_batch(stream, executors, count, report);
    gpu_end_batch(stream, executors, count, report);
}

// These measure the device time between two points of the stream. Stopping waits for the GPU to
// reach the second point.
void gpu_stopwatch_start(Executor *exec);
double gpu_stopwatch_stop_ms(Executor *exec);
