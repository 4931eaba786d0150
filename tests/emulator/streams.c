// Streams and events. Work waits in its queue until the host waits for it, the latest that a GPU
// could do it, so a host that reads or reuses memory too early gets wrong results.
#include "device.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct Work {
    struct Work *next;
    void (*run)(const struct Work *work);
    union {
        struct {
            uint8_t *target;
            const uint8_t *source;
            size_t target_pitch, source_pitch, bytes_per_row, rows;
        } copy;
        struct {
            void *target;
            int value;
            size_t bytes;
        } set;
        EmulatedGrid grid;
        cudaEvent_t event;
    };
    max_align_t call[];
} Work;

struct CUstream_st {
    cudaStream_t next;
    Work *first, *last;
};

struct CUevent_st {
    cudaStream_t pending_in;
    size_t pending_records;
    struct timespec time;
};

static cudaStream_t streams;
static size_t launches;

// Runs the queue until `event` has happened; without one, to its end.
static void advance(cudaStream_t stream, cudaEvent_t event) {
    if (!stream->first)
        return;
    expose_device_memory(true);
    while (stream->first && (!event || event->pending_records > 0)) {
        Work *work = stream->first;
        stream->first = work->next;
        work->run(work);
        free(work);
    }
    expose_device_memory(false);
}

void finish_all_streams(void) {
    for (cudaStream_t stream = streams; stream; stream = stream->next)
        advance(stream, NULL);
}

// The default stream is refused: it would make images in flight wait for each other.
static cudaError_t enqueue(cudaStream_t stream, const Work *work, const void *call,
                           size_t call_bytes) {
    if (!stream || device_has_faulted())
        return cudaErrorInvalidValue;
    Work *entry = malloc(sizeof *entry + call_bytes);
    if (!entry)
        return cudaErrorMemoryAllocation;
    *entry = *work;
    if (call)
        memcpy(entry->call, call, call_bytes);
    *(stream->first ? &stream->last->next : &stream->first) = entry;
    stream->last = entry;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority) {
    (void)flags, (void)priority;
    device_lock();
    *stream = device_has_faulted() ? NULL : malloc(sizeof **stream);
    if (!*stream)
        return device_unlock(cudaErrorMemoryAllocation);
    **stream = (struct CUstream_st){.next = streams};
    streams = *stream;
    return device_unlock(cudaSuccess);
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
    device_lock();
    bool is_busy = stream->first != NULL;
    cudaError_t status = device_unlock(cudaSuccess);
    return status == cudaSuccess && is_busy ? cudaErrorNotReady : status;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    device_lock();
    advance(stream, NULL);
    return device_unlock(cudaSuccess);
}

cudaError_t cudaDeviceSynchronize(void) {
    device_lock();
    finish_all_streams();
    return device_unlock(cudaSuccess);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    device_lock();
    advance(stream, NULL);
    cudaStream_t *link = &streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    free(stream);
    return device_unlock(cudaSuccess);
}

static void run_kernel(const Work *work) {
    if (!device_has_faulted())
        emulated_run_grid(work->grid, work->call);
}

static void run_faulting_kernel(const Work *work) {
    (void)work;
    device_fault();
}

cudaError_t emulated_launch(EmulatedGrid grid, const void *call, size_t call_bytes,
                            cudaStream_t stream) {
    device_lock();
    if (grid.blocks == 0 || grid.threads == 0 || grid.threads > EMULATED_MAX_THREADS)
        return device_unlock(cudaErrorInvalidConfiguration);
    if (++launches == emulator_setting("NCVTOOL_EMULATOR_FAIL_LAUNCH", 0))
        return device_unlock(cudaErrorLaunchOutOfResources);
    bool faults = launches == emulator_setting("NCVTOOL_EMULATOR_FAULT_LAUNCH", 0);
    Work work = {.run = faults ? run_faulting_kernel : run_kernel, .grid = grid};
    return device_unlock(enqueue(stream, &work, call, call_bytes));
}

static void run_copy(const Work *work) {
    for (size_t y = 0; y < work->copy.rows && !device_has_faulted(); y++)
        memcpy(work->copy.target + y * work->copy.target_pitch,
               work->copy.source + y * work->copy.source_pitch, work->copy.bytes_per_row);
}

cudaError_t cudaMemcpy2DAsync(void *target, size_t target_pitch, const void *source,
                              size_t source_pitch, size_t bytes_per_row, size_t rows,
                              enum cudaMemcpyKind kind, cudaStream_t stream) {
    (void)kind;
    device_lock();
    if (rows == 0 || bytes_per_row == 0)
        return device_unlock(cudaSuccess);
    MemoryKind to, from;
    if (bytes_per_row > min_size(target_pitch, source_pitch) ||
        !locate_memory(target, (rows - 1) * target_pitch + bytes_per_row, &to) ||
        !locate_memory(source, (rows - 1) * source_pitch + bytes_per_row, &from))
        return device_unlock(cudaErrorInvalidValue);
    Work work = {.run = run_copy,
                 .copy = {target, source, target_pitch, source_pitch, bytes_per_row, rows}};
    cudaError_t status = enqueue(stream, &work, NULL, 0);
    // CUDA is done with pageable memory when the call returns.
    if (status == cudaSuccess && (to == MEMORY_PAGEABLE || from == MEMORY_PAGEABLE))
        advance(stream, NULL);
    return device_unlock(status);
}

cudaError_t cudaMemcpyAsync(void *target, const void *source, size_t bytes,
                            enum cudaMemcpyKind kind, cudaStream_t stream) {
    return cudaMemcpy2DAsync(target, bytes, source, bytes, bytes, 1, kind, stream);
}

static void run_set(const Work *work) {
    memset(work->set.target, work->set.value, work->set.bytes);
}

cudaError_t cudaMemsetAsync(void *target, int value, size_t bytes, cudaStream_t stream) {
    device_lock();
    MemoryKind kind;
    if (bytes > 0 && (!locate_memory(target, bytes, &kind) || kind == MEMORY_PAGEABLE))
        return device_unlock(cudaErrorInvalidValue);
    Work work = {.run = run_set, .set = {target, value, bytes}};
    return device_unlock(enqueue(stream, &work, NULL, 0));
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags) {
    (void)flags;
    *event = calloc(1, sizeof **event);
    return *event ? cudaSuccess : cudaErrorMemoryAllocation;
}

static void run_event(const Work *work) {
    clock_gettime(CLOCK_MONOTONIC, &work->event->time);
    work->event->pending_records--;
}

static void await_event(cudaEvent_t event) {
    if (event->pending_records > 0)
        advance(event->pending_in, event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    device_lock();
    if (event->pending_in != stream)
        await_event(event);
    cudaError_t status = enqueue(stream, &(Work){.run = run_event, .event = event}, NULL, 0);
    event->pending_in = stream;
    event->pending_records += status == cudaSuccess;
    return device_unlock(status);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    device_lock();
    await_event(event);
    return device_unlock(cudaSuccess);
}

cudaError_t cudaEventElapsedTime(float *ms, cudaEvent_t start, cudaEvent_t stop) {
    device_lock();
    *ms = (float)(stop->time.tv_sec - start->time.tv_sec) * 1e3f +
          (float)(stop->time.tv_nsec - start->time.tv_nsec) * 1e-6f;
    bool pending = start->pending_records > 0 || stop->pending_records > 0;
    return device_unlock(pending ? cudaErrorInvalidValue : cudaSuccess);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    cudaError_t status = cudaEventSynchronize(event);
    free(event);
    return status;
}
