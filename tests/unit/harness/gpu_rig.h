// Executors for trying a GPU's decoder.
#pragma once

#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "test.h"

// Each buffer is an allocation of its own, so that the sanitizers know its end.
typedef struct {
    Report report;
    Allocator pinned, device;
    Executor host, gpu;
} Rig;

static inline void rig_open(Rig *rig, GpuStream *stream) {
    Report *report = &rig->report;
    allocator_open(&rig->pinned, ALLOCATOR_NATIVE, &pinned_memory, 0, MAX_ALIGNMENT, report);
    allocator_open(&rig->device, ALLOCATOR_NATIVE, &device_memory, 0, MAX_ALIGNMENT, report);
    rig->host = cpu_executor(BACKEND_PLAIN, &rig->pinned, NULL, report);
    rig->gpu = gpu_executor(&rig->device, stream, &rig->host);
}

static inline void rig_clear(Rig *rig) {
    exec_release(&rig->gpu, 0);
    exec_release(&rig->host, 0);
}

static inline GpuStream *required_gpu(void) {
    GpuStream *stream = test_gpu();
    if (!stream)
        test_skip("there is no GPU");
    return stream;
}
