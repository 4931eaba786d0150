#include "gpu/runtime.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/pages.h"
#include "gpu/stream.h"

enum {
    // For a smaller copy, the CUDA call takes the host longer than the transfer takes the bus.
    MIN_TRANSFER_BYTES = 512 << 10,
    OLDEST_CUDA_MAJOR = 12, // No earlier toolkit can build ncvtool.
};

const bool gpu_is_built_in = true;

bool gpu_check(cudaError_t status, const char *action, Report *report) {
    if (status == cudaSuccess)
        return true;
    // Clear the error, or the next launch would report it too.
    cudaGetLastError();
    return fail_as(report, FAILURE_DEVICE, "the GPU failed to %s: %s", action,
                   cudaGetErrorString(status));
}

// Rounds the size up to whole words, since a kernel may load the aligned word that holds an image's
// last byte.
static void *reserve_device(size_t bytes, Report *report) {
    void *memory = NULL;
    cudaError_t status =
        cudaMalloc(&memory, saturating_product(divide_up(max_size(bytes, 1), 4), 4));
    return gpu_check(status, "reserve memory", report) ? memory : NULL;
}

static void release_device(void *memory, size_t bytes) {
    (void)bytes;
    cudaFree(memory);
}

// This is set if memory that we allocate can be pinned. Kernels write to pinned memory at its host
// address, which WSL allows only for memory that the driver allocated. A GPU that is not coherent
// with the CPU's caches cannot pin other memory at all.
// The first GPU that is selected decides, so that memory is released as it was reserved.
static atomic_bool can_pin_own_pages;
static pthread_mutex_t pinning_lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_pinning_decided;

// Pins our own pages where it can. The driver faults its pages in under a lock, whereas ours are
// huge pages, and each lane faults in its own.
static void *reserve_pinned(size_t bytes, Report *report) {
    const char *action = "pin host memory";
    bytes = max_size(bytes, 1);
    void *memory = NULL;
    if (!can_pin_own_pages)
        return gpu_check(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault), action, report)
                   ? memory
                   : NULL;
    memory = pages_reserve(bytes, report);
    if (!memory)
        return NULL;
    // After a fork, some kernels give the parent a copy of each page that it writes, while the GPU
    // goes on using the old one.
    pages_keep_from_children(memory, bytes);
    for (size_t at = 0, page = (size_t)getpagesize(); at < bytes; at += page)
        ((volatile uint8_t *)memory)[at] = 0;
    if (gpu_check(cudaHostRegister(memory, bytes, cudaHostRegisterDefault), action, report))
        return memory;
    pages_release(memory, bytes);
    return NULL;
}

static void release_pinned(void *memory, size_t bytes) {
    if (!can_pin_own_pages) {
        cudaFreeHost(memory);
        return;
    }
    cudaHostUnregister(memory);
    pages_release(memory, bytes);
}

const MemorySpace device_memory = {
    .kind = MEMORY_DEVICE, .reserve = reserve_device, .release = release_device};
const MemorySpace pinned_memory = {
    .kind = MEMORY_PINNED, .reserve = reserve_pinned, .release = release_pinned};

// CUDA numbers its versions as 1000 * major + 10 * minor.
static int minor_of(int version) {
    return version % 1000 / 10;
}

// A program runs on any driver that supports its major version, and NVIDIA's "CUDA Compatibility"
// lists the first such driver.
static void refuse_old_driver(int driver_version, Report *report) {
    const int built_major = CUDART_VERSION / 1000, driver_major = driver_version / 1000;
    const char *needed = built_major == 12   ? "driver 525 or later"
                         : built_major == 13 ? "driver 580 or later"
                                             : "a later driver";
    char other_way[64] = "";
    if (driver_major >= OLDEST_CUDA_MAJOR && driver_major < built_major)
        snprintf(other_way, sizeof other_way, ", or build ncvtool with CUDA %d", driver_major);
    fail_as(report, FAILURE_NO_DEVICE,
            "no GPU: the NVIDIA driver supports CUDA up to %d.%d, but this ncvtool was built with "
            "CUDA %d.%d, which needs %s; to use the GPU, update the driver%s",
            driver_major, minor_of(driver_version), built_major, minor_of(CUDART_VERSION), needed,
            other_way);
}

size_t gpu_count(Report *report) {
    int count = 0, driver_version = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0)
        return (size_t)count;
    cudaDriverGetVersion(&driver_version);
    if (status == cudaErrorInsufficientDriver && driver_version != 0)
        refuse_old_driver(driver_version, report);
    else
        fail_as(report, FAILURE_NO_DEVICE, "no GPU: %s",
                driver_version == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status));
    return 0;
}

bool gpu_describe(size_t index, GpuDescription *description, Report *report) {
    struct cudaDeviceProp properties;
    if (!gpu_check(cudaGetDeviceProperties(&properties, (int)index), "describe itself", report))
        return false;
    snprintf(description->name, sizeof description->name, "%s", properties.name);
    description->capability_major = properties.major;
    description->capability_minor = properties.minor;
    description->memory_bytes = properties.totalGlobalMem;
    return true;
}

bool gpu_select(size_t index, Report *report) {
    size_t count = gpu_count(report);
    if (index >= count)
        return fail_as(report, FAILURE_NO_DEVICE, "no GPU %zu: there are %zu, counted from 0",
                       index, count);
    cudaError_t status = cudaSetDevice((int)index);
    // Otherwise this thread's waits and allocations would fail while another library captures a
    // graph, and would spoil that graph too.
    if (status == cudaSuccess)
        cudaThreadExchangeStreamCaptureMode(
            &(enum cudaStreamCaptureMode){cudaStreamCaptureModeRelaxed});
    const enum cudaDeviceAttr needs[] = {cudaDevAttrHostRegisterSupported,
                                         cudaDevAttrCanUseHostPointerForRegisteredMem};
    int can = 1;
    for (size_t i = 0; i < COUNT_OF(needs) && can && status == cudaSuccess; i++)
        status = cudaDeviceGetAttribute(&can, needs[i], (int)index);
    pthread_mutex_lock(&pinning_lock);
    if (status == cudaSuccess && !is_pinning_decided)
        can_pin_own_pages = can;
    is_pinning_decided |= status == cudaSuccess;
    pthread_mutex_unlock(&pinning_lock);
    return status == cudaSuccess || fail_as(report, FAILURE_NO_DEVICE, "GPU %zu cannot start: %s",
                                            index, cudaGetErrorString(status));
}

bool gpu_can_run_kernels(Report *report) {
    cudaError_t status = gpu_load_probe();
    if (status == cudaSuccess)
        return true;
    cudaGetLastError();
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction)
        return fail_as(
            report, FAILURE_NO_DEVICE,
            "no GPU: this ncvtool was built only for newer cards; if this card is a Turing or newer, build ncvtool with CUDA_ARCH=all");
    if (status != cudaErrorUnsupportedPtxVersion)
        return fail_as(report, FAILURE_NO_DEVICE, "the GPU cannot load a kernel: %s",
                       cudaGetErrorString(status));
    int driver_version = 0;
    cudaDriverGetVersion(&driver_version);
    return fail_as(
        report, FAILURE_NO_DEVICE,
        "no GPU: this ncvtool has no machine code for the card, and the driver, for CUDA %d.%d, is too old to compile kernels of CUDA %d.%d; to use the GPU, build ncvtool with CUDA_ARCH=all, or update the driver",
        driver_version / 1000, minor_of(driver_version), CUDART_VERSION / 1000,
        minor_of(CUDART_VERSION));
}

size_t gpu_free_memory(Report *report) {
    size_t free_bytes = 0, total_bytes = 0;
    gpu_check(cudaMemGetInfo(&free_bytes, &total_bytes), "report its free memory", report);
    return free_bytes;
}

bool gpu_shares_host_memory(size_t index, Report *report) {
    int is_integrated = 0;
    gpu_check(cudaDeviceGetAttribute(&is_integrated, cudaDevAttrIntegrated, (int)index),
              "describe itself", report);
    return is_integrated;
}

static GpuStream *open_stream(bool sleeps, int priority, Report *report) {
    GpuStream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        fail_out_of_memory(report);
        return NULL;
    }
    const char *action = "open a stream";
    unsigned waiting = cudaEventDisableTiming | (sleeps ? cudaEventBlockingSync : 0);
    int device = 0, multiprocessors = 0;
    if (gpu_check(cudaGetDevice(&device), action, report) &&
        gpu_check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device),
                  action, report) &&
        gpu_check(cudaStreamCreateWithPriority(&stream->handle, cudaStreamNonBlocking, priority),
                  action, report) &&
        gpu_check(cudaEventCreateWithFlags(&stream->drained, waiting), action, report)) {
        stream->multiprocessors = (unsigned)multiprocessors;
        return stream;
    }
    gpu_stream_close(stream);
    return NULL;
}

GpuStream *gpu_stream_open(bool sleeps, Report *report) {
    return open_stream(sleeps, 0, report);
}

// CUDA clamps this priority to the highest that the GPU has.
GpuStream *gpu_stream_open_urgent(Report *report) {
    return open_stream(true, -100, report);
}

void gpu_stream_close(GpuStream *stream) {
    if (!stream)
        return;
    cudaEvent_t events[] = {stream->drained, stream->stopwatch_started, stream->stopwatch_stopped};
    for (size_t i = 0; i < COUNT_OF(events); i++)
        if (events[i])
            cudaEventDestroy(events[i]);
    if (stream->handle)
        cudaStreamDestroy(stream->handle);
    if (stream->tables) {
        release_pinned(stream->staged_tables, stream->table_bytes);
        release_device(stream->tables, stream->table_bytes);
    }
    free(stream);
}

void gpu_transfer(GpuStream *stream, const RowCopy *copy, Report *report) {
    // CUDA's 2-D copy takes pitches below 2 GiB only.
    if (copy->rows > 1 && max_size(copy->target_pitch, copy->source_pitch) <= INT32_MAX) {
        gpu_check(cudaMemcpy2DAsync(copy->target, copy->target_pitch, copy->source,
                                    copy->source_pitch, copy->bytes_per_row, copy->rows,
                                    cudaMemcpyDefault, stream->handle),
                  "copy", report);
        return;
    }
    for (size_t y = 0; y < copy->rows; y++)
        gpu_check(cudaMemcpyAsync(copy->target + y * copy->target_pitch,
                                  copy->source + y * copy->source_pitch, copy->bytes_per_row,
                                  cudaMemcpyDefault, stream->handle),
                  "copy", report);
}

static bool lies_in_arena(const Executor *exec, const void *address) {
    return (uintptr_t)address - (uintptr_t)exec->allocator->arena < exec->allocator->capacity;
}

static bool suits_a_kernel(const Executor *exec, const RowCopy *copy) {
    bool stays_on_device = lies_in_arena(exec, copy->source) && lies_in_arena(exec, copy->target);
    return stays_on_device ||
           (copy->bytes_per_row * copy->rows < MIN_TRANSFER_BYTES &&
            (lies_in_arena(exec->host, copy->source) || lies_in_arena(exec->host, copy->target)));
}

static void copy_rows(Executor *exec, void *target, size_t target_pitch, const void *source,
                      size_t source_pitch, size_t bytes_per_row, size_t rows) {
    RowCopy copy = {.target = target,
                    .source = source,
                    .target_pitch = target_pitch,
                    .source_pitch = source_pitch,
                    .bytes_per_row = bytes_per_row,
                    .rows = rows};
    if (!exec->commands)
        gpu_transfer(exec->stream, &copy, exec->report);
    else if (suits_a_kernel(exec, &copy))
        gpu_copy_by_kernel(exec, &copy);
    else
        commands_add(exec->commands, &exec->commands->queue, (GpuCommand){.kind = COMMAND_TRANSFER},
                     &copy, sizeof copy, exec->report);
}

static void set_bytes(Executor *exec, void *target, uint8_t value, size_t bytes) {
    if (exec->commands)
        gpu_set_by_kernel(exec, target, value, bytes);
    else
        gpu_check(cudaMemsetAsync(target, value, bytes, exec->stream->handle), "set memory",
                  exec->report);
}

void gpu_wait(GpuStream *stream, Report *report) {
    const char *action = "finish its work";
    // Streams share hardware queues, so an event on an idle stream would still wait behind the work
    // of other streams.
    if (cudaStreamQuery(stream->handle) == cudaSuccess)
        return;
    if (!gpu_check(cudaEventRecord(stream->drained, stream->handle), action, report) ||
        !gpu_check(cudaEventSynchronize(stream->drained), action, report))
        cudaStreamSynchronize(stream->handle);
}

static void wait_for_stream(Executor *exec) {
    if (exec->commands)
        fail(exec->report, "an operation waits for the GPU, which it did not do while counting");
    else
        gpu_wait(exec->stream, exec->report);
}

Executor gpu_executor(Allocator *allocator, GpuStream *stream, Executor *host) {
    static const Transfers transfers = {
        .copy_rows = copy_rows, .set_bytes = set_bytes, .wait = wait_for_stream};
    return (Executor){.backend = BACKEND_GPU,
                      .allocator = allocator,
                      .report = host->report,
                      .transfers = &transfers,
                      .stream = stream,
                      .host = host};
}

static bool record_time(Executor *exec, cudaEvent_t *event) {
    const char *action = "read its clock";
    return (*event || gpu_check(cudaEventCreateWithFlags(event, 0), action, exec->report)) &&
           gpu_check(cudaEventRecord(*event, exec->stream->handle), action, exec->report);
}

void gpu_stopwatch_start(Executor *exec) {
    record_time(exec, &exec->stream->stopwatch_started);
}

double gpu_stopwatch_stop_ms(Executor *exec) {
    GpuStream *stream = exec->stream;
    float ms = 0;
    if (record_time(exec, &stream->stopwatch_stopped) && exec_wait(exec))
        gpu_check(cudaEventElapsedTime(&ms, stream->stopwatch_started, stream->stopwatch_stopped),
                  "read its clock", exec->report);
    return ms;
}
