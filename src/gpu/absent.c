// The GPU back end of a build without CUDA: no GPU is ever found, so no stream ever exists.
#include "gpu/runtime.h"

const bool gpu_is_built_in = false;

static bool refuse(Report *report) {
    return fail_as(report, FAILURE_NO_DEVICE, "no GPU: this ncvtool was built without CUDA");
}

static void *reserve_nothing(size_t bytes, Report *report) {
    (void)bytes;
    refuse(report);
    return NULL;
}

const MemorySpace device_memory = {
    .kind = MEMORY_DEVICE, .reserve = reserve_nothing, .release = NULL};
const MemorySpace pinned_memory = {
    .kind = MEMORY_PINNED, .reserve = reserve_nothing, .release = NULL};

size_t gpu_count(Report *report) {
    return refuse(report);
}

bool gpu_describe(size_t index, GpuDescription *description, Report *report) {
    (void)index, (void)description;
    return refuse(report);
}

bool gpu_select(size_t index, Report *report) {
    (void)index;
    return refuse(report);
}

bool gpu_can_run_kernels(Report *report) {
    return refuse(report);
}

size_t gpu_free_memory(Report *report) {
    return refuse(report);
}

bool gpu_shares_host_memory(size_t index, Report *report) {
    (void)index;
    return refuse(report);
}

GpuStream *gpu_stream_open(bool sleeps, Report *report) {
    (void)sleeps;
    refuse(report);
    return NULL;
}

GpuStream *gpu_stream_open_urgent(Report *report) {
    return gpu_stream_open(true, report);
}

void gpu_stream_close(GpuStream *stream) {
    (void)stream;
}

bool gpu_wait_for_all(GpuStream *stream, Report *report) {
    (void)stream;
    return refuse(report);
}

Executor gpu_executor(Allocator *allocator, GpuStream *stream, Executor *host) {
    (void)allocator, (void)stream;
    refuse(host->report);
    return *host;
}

void gpu_stopwatch_start(Executor *exec) {
    refuse(exec->report);
}

double gpu_stopwatch_stop_ms(Executor *exec) {
    return refuse(exec->report);
}

void gpu_begin_batch(GpuStream *stream, Executor *const *executors, size_t count, Report *report) {
    (void)stream, (void)executors, (void)count;
    refuse(report);
}

void gpu_end_batch(GpuStream *stream, Executor *const *executors, size_t count, Report *report) {
    gpu_begin_batch(stream, executors, count, report);
}
