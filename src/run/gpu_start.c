#include "run/gpu_start.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "gpu/runtime.h"

struct GpuStart {
    atomic_int owners; // the run, and the thread that may outlive it
    atomic_bool has_begun, has_ended;
    pthread_mutex_t lock;
    size_t index;
    GpuMemory memory;
    Report report;
};

GpuStart *gpu_start_create(size_t index, Report *report) {
    GpuStart *start = array_of_zeros(1, sizeof *start, report);
    if (start) {
        start->owners = 1;
        pthread_mutex_init(&start->lock, NULL);
        start->index = index;
    }
    return start;
}

void gpu_start_release(GpuStart *start) {
    if (start && atomic_fetch_sub(&start->owners, 1) == 1)
        free(start);
}

void gpu_start_now(GpuStart *start) {
    pthread_mutex_lock(&start->lock);
    if (!start->has_ended && gpu_select(start->index, &start->report))
        start->memory =
            (GpuMemory){.free_bytes = gpu_free_memory(&start->report),
                        .is_shared = gpu_shares_host_memory(start->index, &start->report)};
    start->has_ended = true;
    pthread_mutex_unlock(&start->lock);
}

static void *start_and_release(void *start) {
    gpu_start_now(start);
    gpu_start_release(start);
    return NULL;
}

void gpu_start_in_background(GpuStart *start) {
    if (atomic_exchange(&start->has_begun, true))
        return;
    pthread_t thread;
    start->owners++;
    if (pthread_create(&thread, NULL, start_and_release, start) == 0)
        pthread_detach(thread);
    else
        start->owners--;
}

bool gpu_start_has_begun(const GpuStart *start) {
    return start->has_begun;
}

bool gpu_start_has_ended(const GpuStart *start, GpuMemory *memory, Report *report) {
    if (!start->has_ended)
        return false;
    *memory = start->memory;
    report_merge(report, &start->report, NULL);
    return true;
}
