#include "run/gpu_start.h"

#include "gpu/runtime.h"

static void start_gpu(void *context) {
    GpuStart *start = context;
    if (gpu_select(start->index, &start->report) && gpu_can_run_kernels(&start->report)) {
        start->free_bytes = gpu_free_memory(&start->report);
        start->shares_host_memory = gpu_shares_host_memory(start->index, &start->report);
    }
    start->has_ended = true;
}

void gpu_start_wait(GpuStart *start) {
    if (start->has_thread)
        pthread_join(start->thread, NULL);
    start->has_thread = false;
}

void gpu_start_reset(GpuStart *start, size_t index) {
    gpu_start_wait(start);
    *start = (GpuStart){.index = index};
}

void gpu_start_in_background(GpuStart *start) {
    if (!start->has_thread && !start->has_ended)
        start->has_thread = thread_start(&start->thread, start_gpu, start);
}

void gpu_start_now(GpuStart *start) {
    gpu_start_wait(start);
    if (!start->has_ended)
        start_gpu(start);
}
