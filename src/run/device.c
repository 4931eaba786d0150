#include "run/device.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"
#include "base/resources.h"
#include "gpu/runtime.h"

// These come from the whole-process benchmarks, and docs/batch.md explains the rule.
#define GPU_SET_UP_MS 250.0         // This covers pinning memory, opening streams and closing down.
#define GPU_IMAGE_MS 0.04           // This covers staging an image and queueing its commands.
#define STREAMED_BYTES_PER_MS 250e3 // One thread streams this many.
enum {
    MIN_LONE_IMAGE_BYTES = 512 << 10,
    MIN_PLANNED_FILE_BYTES = 64 << 20, // Planning for such a file may take as long as CUDA's start.
    MAX_MEASURED_FOLDERS = 32,
    DESCRIPTORS_FOR_GPU = 160, // CUDA opens dozens, which the lanes would then lack.
    // A folder's own size shows roughly how many names it has. These stand for 1,000 and 50,000.
    LARGE_FOLDER_BYTES = 20 << 10,
    HUGE_FOLDER_BYTES = 1 << 20,
    // These count images of one size on one device. Page faults slow down the first ones.
    IGNORED_IMAGES = 32,
    MIN_TIMED_IMAGES = 64,
    MAX_TIMED_IMAGES = 4096,
};

bool gpu_takes_every_image(const Request *request) {
    return request->device == DEVICE_GPU || request->gpu_start_ms == 0;
}

static size_t bytes_of_folders(const Request *request) {
    size_t bytes = 0;
    struct stat status;
    for (size_t i = 0; i < min_size(request->operand_count, MAX_MEASURED_FOLDERS); i++)
        if (stat(request->operands[i], &status) == 0 && S_ISDIR(status.st_mode))
            bytes += (size_t)status.st_size;
    return bytes;
}

void device_chooser_open(DeviceChooser *chooser, const Request *request, GpuStart *start,
                         Budget *budget) {
    *chooser = (DeviceChooser){.request = request,
                               .budget = budget,
                               .start = start,
                               .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    gpu_start_reset(start, request->gpu_index);
    bool insists = request->device == DEVICE_GPU;
    size_t enough = gpu_takes_every_image(request)                       ? LARGE_FOLDER_BYTES
                    : request->skip_existing || request->shard_count > 1 ? SIZE_MAX
                                                                         : HUGE_FOLDER_BYTES;
    if (request->device == DEVICE_CPU || (!insists && (!gpu_is_built_in || request->dry_run ||
                                                       spare_descriptors() < DESCRIPTORS_FOR_GPU)))
        chooser->state = GPU_UNUSED;
    else if (request->dry_run && gpu_is_built_in)
        chooser->state = GPU_IN_USE;
    else if ((chooser->has_early_start = bytes_of_folders(request) >= enough))
        gpu_start_in_background(start);
}

void device_chooser_note_only_input(DeviceChooser *chooser, const char *path) {
    struct stat status;
    chooser->plans_ahead = stat(path, &status) == 0 && status.st_size >= MIN_PLANNED_FILE_BYTES;
}

// Waits for the GPU to start, and fails if it has not although the user insists on it.
static bool finish_start(DeviceChooser *chooser, Report *report) {
    gpu_start_now(chooser->start);
    const Report *own = &chooser->start->report;
    return chooser->request->device != DEVICE_GPU || !failed(own) ||
           fail_as(report, FAILURE_NO_DEVICE, "%s; to run on the CPU, use --device cpu",
                   own->cause);
}

bool device_chooser_begin(DeviceChooser *chooser, Report *report) {
    if (chooser->state != GPU_UNTOUCHED || !gpu_takes_every_image(chooser->request))
        return true;
    chooser->state = GPU_STARTING;
    if (!chooser->plans_ahead)
        return finish_start(chooser, report);
    gpu_start_in_background(chooser->start);
    return true;
}

bool device_chooser_end(DeviceChooser *chooser, Report *report) {
    return chooser->request->device != DEVICE_GPU || wait_for_gpu_start(chooser, report);
}

void give_up_on_gpu(DeviceChooser *chooser, const Report *why) {
    if (atomic_exchange(&chooser->state, GPU_UNUSED) == GPU_UNUSED)
        return;
    // Only advice on getting the GPU to start still holds once the CPU has taken over.
    int cause_length = (int)strcspn(why->cause, ";");
    const char *advice = why->failure == FAILURE_NO_DEVICE ? why->cause + cause_length : "";
    // Nothing is amiss on a machine without a card, unless the user has asked for the GPU.
    bool is_expected = why->failure == FAILURE_NO_DEVICE && !*advice &&
                       !gpu_takes_every_image(chooser->request) &&
                       !host_has_nvidia_gpu(SYSTEM_ROOT);
    log_message(is_expected ? LOG_DETAIL : LOG_WARNING, "%.*s; going on with the CPU alone%s",
                cause_length, why->cause, advice);
}

void note_gpu_is_too_small(DeviceChooser *chooser, const Report *why) {
    if (!atomic_exchange(&chooser->has_met_large_image, true))
        log_message(LOG_WARNING, "%.*s; images that large go to the CPU",
                    (int)strcspn(why->cause, ";"), why->cause);
}

static void see_if_started(DeviceChooser *chooser) {
    const GpuStart *start = chooser->start;
    if (!start->has_ended)
        return;
    if (failed(&start->report)) {
        give_up_on_gpu(chooser, &start->report);
        return;
    }
    budget_set_device(chooser->budget, usable_share(start->free_bytes), start->shares_host_memory);
    if (atomic_compare_exchange_strong(&chooser->state, &(GpuState){GPU_STARTING}, GPU_IN_USE))
        log_message(LOG_DETAIL, "GPU %zu is ready", start->index);
}

// Only the thread for which this returns true may start the GPU.
static bool take_charge_of_start(DeviceChooser *chooser) {
    return atomic_compare_exchange_strong(&chooser->state, &(GpuState){GPU_UNTOUCHED},
                                          GPU_STARTING);
}

void start_gpu_for_stream(DeviceChooser *chooser, size_t decoded_bytes) {
    const Request *request = chooser->request;
    double cpu_ms = (double)decoded_bytes / STREAMED_BYTES_PER_MS / (double)request->threads;
    // The GPU saves about half of that time.
    if (cpu_ms / 2 > request->gpu_start_ms + GPU_SET_UP_MS && take_charge_of_start(chooser))
        (chooser->plans_ahead ? gpu_start_in_background : gpu_start_now)(chooser->start);
}

bool gpu_is_in_use(DeviceChooser *chooser) {
    if (chooser->state == GPU_STARTING && !chooser->plans_ahead)
        see_if_started(chooser);
    return chooser->state == GPU_IN_USE || (chooser->state == GPU_STARTING && chooser->plans_ahead);
}

bool wait_for_gpu_start(DeviceChooser *chooser, Report *report) {
    if (!chooser->plans_ahead || chooser->state != GPU_STARTING)
        return true;
    if (finish_start(chooser, report))
        see_if_started(chooser);
    return chooser->state == GPU_IN_USE;
}

bool is_worth_going_alone(const Request *request, size_t decoded_bytes) {
    return gpu_takes_every_image(request) || decoded_bytes >= MIN_LONE_IMAGE_BYTES;
}

static size_t size_class_of(Shape input) {
    return (size_t)(63 - __builtin_clzll(packed_bytes(input) | 1)) / 2;
}

bool should_use_gpu(DeviceChooser *chooser, Shape input) {
    return gpu_is_in_use(chooser) &&
           (gpu_takes_every_image(chooser->request) || !chooser->suits_cpu[size_class_of(input)]);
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
    // Images of a size stay on the GPU for a long trial, since page faults slow new items too.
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
                         (double)chooser->request->threads;
    double ms_left_once_started =
        cpu_ms_left - (chooser->has_early_start ? 0 : chooser->request->gpu_start_ms);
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
    if (start_would_pay(chooser, inputs_left) && take_charge_of_start(chooser))
        gpu_start_in_background(chooser->start);
    pthread_mutex_unlock(&chooser->lock);
}
