// Starting CUDA, which takes about half a second, while the run goes on.
#pragma once

#include "base/report.h"

typedef struct GpuStart GpuStart;

typedef struct {
    size_t free_bytes;
    bool is_shared; // It is the host's memory too.
} GpuMemory;

// NULL if memory is short.
GpuStart *gpu_start_create(size_t index, Report *report);
// Does not wait for a start that is under way. Takes NULL too.
void gpu_start_release(GpuStart *start);

// Also waits for a start that is under way.
void gpu_start_now(GpuStart *start);
// Does nothing if it has begun, or if no thread can be made.
void gpu_start_in_background(GpuStart *start);
bool gpu_start_has_begun(const GpuStart *start);

// False while it is pending. Then it gives the GPU's free memory, or the failure.
bool gpu_start_has_ended(const GpuStart *start, GpuMemory *memory, Report *report);
