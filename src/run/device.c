#include "run/device.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/resources.h"
#include "gpu/runtime.h"

// From the whole-process benchmarks; docs/batch.md explains the rule.
#define GPU_SET_UP_MS 250.0      // pinning memory, opening streams and closing down
#define GPU_IMAGE_MS 0.04        // staging, and writing its commands down
#define TILED_BYTES_PER_MS 250e3 // by one thread
enum {
    MIN_LONE_IMAGE_BYTES = 512 << 10,
    FEW_INPUTS = 32,
    DESCRIPTORS_FOR_GPU = 160, // CUDA opens dozens, which the lanes would then lack
    // A folder's own size tells about how many names it has. These stand for 1,000 and 50,000.
    LARGE_FOLDER_BYTES = 20 << 10,
    HUGE_FOLDER_BYTES = 1 << 20,
    // Of each size and device. The first ones fault their memory in.
    IGNORED_IMAGES = 32,
    MIN_TIMED_IMAGES = 64,
    MAX_TIMED_IMAGES = 4096,
};

bool gpu_takes_every_image(const Job *job) {
    return job->device == DEVICE_GPU || job->gpu_start_ms == 0;
}

static size_t bytes_of_folders(const Invocation *invocation) {
    size_t bytes = 0;
    struct stat status;
    for (size_t i = 0; i < min_size(invocation->operand_count, FEW_INPUTS); i++)
        if (stat(invocation->operands[i], &status) == 0 && S_ISDIR(status.st_mode))
            bytes += (size_t)status.st_size;
    return bytes;
}

bool device_chooser_open(DeviceChooser *chooser, const Job *job, Budget *budget, Report *report) {
    *chooser = (DeviceChooser){
        .job = job, .budget = budget, .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    bool insists = job->device == DEVICE_GPU;
    if (job->device == DEVICE_CPU || (!insists && (!gpu_is_built_in || job->dry_run ||
                                                   spare_descriptors() < DESCRIPTORS_FOR_GPU))) {
        chooser->state = GPU_UNUSED;
        return true;
    }
    if (job->dry_run && gpu_is_built_in) {
        chooser->state = GPU_IN_USE;
        return true;
    }
    chooser->start = gpu_start_create(job->gpu_index, report);
    size_t enough = gpu_takes_every_image(job)                   ? LARGE_FOLDER_BYTES
                    : job->skip_existing || job->shard_count > 1 ? SIZE_MAX
                                                                 : HUGE_FOLDER_BYTES;
    if (chooser->start && bytes_of_folders(&job->invocation) >= enough)
        gpu_start_in_background(chooser->start);
    return !failed(report);
}

bool device_chooser_begin(DeviceChooser *chooser, size_t input_count, Report *report) {
    if (!chooser->start)
        return true;
    // Each queue to the GPU slows CUDA's start and end, and a few images need only one.
    if (input_count <= FEW_INPUTS && !gpu_start_has_begun(chooser->start))
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
    if (!gpu_takes_every_image(chooser->job))
        return true;
    chooser->state = GPU_STARTING;
    gpu_start_now(chooser->start);
    Report own = {0};
    gpu_start_has_ended(chooser->start, &(GpuMemory){0}, &own);
    return chooser->job->device != DEVICE_GPU || !failed(&own) ||
           fail_as(report, FAILURE_NO_DEVICE, "%s; use --device cpu or auto", own.cause);
}

void device_chooser_close(DeviceChooser *chooser) {
    gpu_start_release(chooser->start);
}

void give_up_on_gpu(DeviceChooser *chooser, const Report *why) {
    if (atomic_exchange(&chooser->state, GPU_UNUSED) != GPU_UNUSED)
        log_message(LOG_WARNING, "%.*s; going on with the CPU alone", (int)strcspn(why->cause, ";"),
                    why->cause);
}

void note_gpu_is_too_small(DeviceChooser *chooser, const Report *why) {
    if (!atomic_exchange(&chooser->has_met_large_image, true))
        log_message(LOG_WARNING, "%.*s; images that large go to the CPU",
                    (int)strcspn(why->cause, ";"), why->cause);
}

static void see_if_started(DeviceChooser *chooser) {
    Report report = {0};
    GpuMemory memory;
    if (!gpu_start_has_ended(chooser->start, &memory, &report))
        return;
    if (failed(&report)) {
        give_up_on_gpu(chooser, &report);
        return;
    }
    budget_set_device(chooser->budget, spare_share(memory.free_bytes), memory.is_shared);
    if (atomic_compare_exchange_strong(&chooser->state, &(GpuState){GPU_STARTING}, GPU_IN_USE))
        log_message(LOG_DETAIL, "GPU %zu is ready", chooser->job->gpu_index);
}

void start_gpu_for_strips(DeviceChooser *chooser, Shape input) {
    const Job *job = chooser->job;
    double cpu_ms = (double)packed_bytes(input) / TILED_BYTES_PER_MS / (double)job->threads;
    // The GPU saves about half.
    if (cpu_ms / 2 > job->gpu_start_ms + GPU_SET_UP_MS &&
        atomic_compare_exchange_strong(&chooser->state, &(GpuState){GPU_UNTOUCHED}, GPU_STARTING))
        gpu_start_now(chooser->start);
}

bool gpu_is_in_use(DeviceChooser *chooser) {
    if (chooser->state == GPU_STARTING)
        see_if_started(chooser);
    return chooser->state == GPU_IN_USE;
}

bool is_worth_going_alone(const Job *job, Shape input) {
    return gpu_takes_every_image(job) || packed_bytes(input) >= MIN_LONE_IMAGE_BYTES;
}

static size_t size_class_of(Shape input) {
    return (size_t)(63 - __builtin_clzll(packed_bytes(input) | 1)) / 2;
}

bool should_use_gpu(DeviceChooser *chooser, Shape input) {
    return gpu_is_in_use(chooser) &&
           (gpu_takes_every_image(chooser->job) || !chooser->suits_cpu[size_class_of(input)]);
}

static void add_cost(DeviceChooser *chooser, Cost *costs, Shape input, double ms) {
    size_t size_class = size_class_of(input);
    Cost *cost = &costs[size_class];
    if (cost->images >= MAX_TIMED_IMAGES)
        return;
    pthread_mutex_lock(&chooser->lock);
    if (++cost->images > IGNORED_IMAGES) {
        cost->ms += ms;
        cost->bytes += (double)packed_bytes(input);
    }
    // The GPU keeps a size until it has had a long trial, since new items fault their memory in
    // too.
    const Cost *cpu = &chooser->on_cpu[size_class], *gpu = &chooser->on_gpu[size_class];
    if (cpu->images >= MIN_TIMED_IMAGES && gpu->images >= MAX_TIMED_IMAGES)
        chooser->suits_cpu[size_class] = cpu->ms * gpu->bytes < gpu->ms * cpu->bytes;
    pthread_mutex_unlock(&chooser->lock);
}

void note_gpu_time(DeviceChooser *chooser, Shape input, double ms) {
    add_cost(chooser, chooser->on_gpu, input, ms);
}

static bool start_would_pay(const DeviceChooser *chooser, size_t inputs_left) {
    double cpu_ms_left = chooser->total_ms / (double)chooser->images_timed * (double)inputs_left /
                         (double)chooser->job->threads;
    double ms_left_once_started =
        cpu_ms_left - (gpu_start_has_begun(chooser->start) ? 0 : chooser->job->gpu_start_ms);
    return chooser->saved_ms > 0 &&
           ms_left_once_started * chooser->saved_ms / chooser->total_ms > GPU_SET_UP_MS;
}

void note_cpu_time(DeviceChooser *chooser, Shape input, double total_ms, double movable_ms,
                   size_t inputs_left) {
    if (chooser->state != GPU_UNUSED)
        add_cost(chooser, chooser->on_cpu, input, total_ms);
    if (chooser->state != GPU_UNTOUCHED)
        return;
    pthread_mutex_lock(&chooser->lock);
    chooser->images_timed++;
    chooser->total_ms += total_ms;
    chooser->saved_ms += movable_ms > GPU_IMAGE_MS ? movable_ms - GPU_IMAGE_MS : 0;
    if (chooser->state == GPU_UNTOUCHED && start_would_pay(chooser, inputs_left)) {
        chooser->state = GPU_STARTING;
        gpu_start_in_background(chooser->start);
    }
    pthread_mutex_unlock(&chooser->lock);
}
