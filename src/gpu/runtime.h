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

// Starts the driver. With no GPU it gives 0, and FAILURE_NO_DEVICE with the reason.
size_t gpu_count(Report *report);
bool gpu_describe(size_t index, GpuDescription *description, Report *report);

// Makes GPU `index` the calling thread's, starting it if need be. Everything below needs that.
bool gpu_select(size_t index, Report *report);
size_t gpu_free_memory(Report *report);
// Whether its memory is the host's, as on a Jetson.
bool gpu_shares_host_memory(size_t index, Report *report);

// A thread that waits for a sleeping stream gives up its CPU; otherwise it spins, and wakes sooner.
GpuStream *gpu_stream_open(bool sleeps, Report *report);
void gpu_stream_close(GpuStream *stream);

// It shares the report of `host`. A counting one needs no stream, and no GPU.
Executor gpu_executor(Allocator *allocator, GpuStream *stream, Executor *host);

// Sends out the commands that these executors wrote down, alike ones in one launch. A failure in
// `report` concerns all. A stream has one batch at a time.
void gpu_begin_batch(GpuStream *stream, Executor *const *pieces, size_t count, Report *report);
// Waits for that batch, and runs its steps on the host and what they add.
void gpu_end_batch(GpuStream *stream, Executor *const *pieces, size_t count, Report *report);

static inline void gpu_run_batch(GpuStream *stream, Executor *const *pieces, size_t count,
                                 Report *report) {
    gpu_begin_batch(stream, pieces, count, report);
    gpu_end_batch(stream, pieces, count, report);
}

// Device time between two points of the stream. Stopping waits for the second.
void gpu_stopwatch_start(Executor *exec);
double gpu_stopwatch_stop_ms(Executor *exec);
