// Starting CUDA, which takes about half a second, while the run goes on.
#pragma once

#include "base/report.h"
#include "base/thread.h"

// Zero has not begun. It may outlive its run, since a run does not wait for a start that it no
// longer needs.
typedef struct {
    pthread_t thread;
    bool has_thread;
    _Atomic bool has_ended;
    size_t index;
    // These are set once it has ended.
    size_t free_bytes;
    bool shares_host_memory;
    Report report;
} GpuStart;

// Waits for an earlier run's start, and prepares for one of the GPU with this index.
void gpu_start_reset(GpuStart *start, size_t index);

// Only one thread at a time may call these three.
// This one does nothing if the start has begun, or if no thread can be made.
void gpu_start_in_background(GpuStart *start);
void gpu_start_wait(GpuStart *start);
// This one returns once the start has ended.
void gpu_start_now(GpuStart *start);
