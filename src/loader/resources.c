#include "loader/resources.h"

#include <unistd.h>

#include "base/resources.h"

enum {
    DEFAULT_DEVICE_BYTES = 1500 * 1000 * 1000,
    STAGED_SHARE = 8, // Results that wait for their batch get the memory divided by this.
    // The memory divided by this is for what no budget counts, such as half-used staging chunks.
    SLACK_SHARE = 32,
    MAX_STAGED_BYTES = 1 << 30,
    MAX_CHUNK_BYTES = 8 << 20,
    MAX_HELD_BYTES = 256 << 20, // The members of compressed archives may wait in this much.
    // Lanes may be this many inputs ahead of the oldest, and so outlast a slow one.
    GPU_WINDOW = 2048,
    CPU_WINDOW_PER_THREAD = 32,
    // Decoding and the steps take about this many times an image's own bytes.
    WORKING_COPIES = 6,
};

// CUDA does not work in the child of a process that has used it.
static _Atomic pid_t process_with_gpu;

static bool start_gpu(Pipeline *pipeline, size_t index, Report *report) {
    pid_t user = process_with_gpu;
    pipeline->is_gpu_forked = user && user != getpid();
    if (pipeline->is_gpu_forked)
        return fail_as(report, FAILURE_NO_DEVICE,
                       "the GPU was in use before this process forked, so CUDA cannot work in it");
    // Another thread may fork while CUDA starts and holds its locks.
    process_with_gpu = getpid();
    if (!gpu_count(report)) {
        process_with_gpu = 0;
        return false;
    }
    return gpu_select(index, report) && gpu_can_run_kernels(report) &&
           (pipeline->stream = gpu_stream_open_urgent(report));
}

bool choose_device(Pipeline *pipeline, Report *report) {
    Request *request = &pipeline->job.job.request;
    Report own = {0};
    bool has_gpu = request->device != DEVICE_CPU && start_gpu(pipeline, request->gpu_index, &own);
    if (!has_gpu && request->device == DEVICE_GPU)
        return fail_as(report, own.failure, "%s; use the device \"cpu\"%s", own.cause,
                       pipeline->is_gpu_forked ? ", or spawn the process instead" : "");
    if (failed(&own))
        log_message(gpu_is_built_in && host_has_nvidia_gpu(SYSTEM_ROOT) ? LOG_WARNING : LOG_DETAIL,
                    "%s; going on with the CPU", own.cause);
    pipeline->is_gpu_forked = false;
    request->device = has_gpu ? DEVICE_GPU : DEVICE_CPU;
    pipeline->staging.gpu = has_gpu ? (int)request->gpu_index : NO_GPU;
    return true;
}

size_t divide_memory(Pipeline *pipeline) {
    const Request *request = &pipeline->job.job.request;
    Staging *staging = &pipeline->staging;
    bool on_gpu = staging->gpu != NO_GPU;
    Footprint limit = request->max_memory ? (Footprint){request->max_memory, request->max_memory}
                                          : (Footprint){usable_share(host_free_memory(SYSTEM_ROOT)),
                                                        DEFAULT_DEVICE_BYTES};
    size_t *working = on_gpu ? &limit.device : &limit.host;
    size_t slack = min_size(*working / SLACK_SHARE, MAX_STAGED_BYTES);
    QueueLimits limits = {.staged_bytes = min_size(*working / STAGED_SHARE, MAX_STAGED_BYTES),
                          .held_bytes = min_size(limit.host / STAGED_SHARE, MAX_HELD_BYTES),
                          .window = on_gpu ? GPU_WINDOW : CPU_WINDOW_PER_THREAD * request->threads};
    *working -= limits.staged_bytes + slack;
    limit.host -= limits.held_bytes;
    staging->chunk_bytes = min_size(slack / 4, MAX_CHUNK_BYTES);
    staging->max_idle_bytes = slack;
    staging->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    queue_set_limits(&pipeline->queue, limits, request->threads);
    Budget *budget = &pipeline->run.budget;
    budget_open(budget, limit);
    budget->on_contention = pipeline->queue.supplier.wake;
    budget->context = &pipeline->queue;
    return *working / WORKING_COPIES;
}
