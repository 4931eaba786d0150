#include "run/device.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/resources.h"
#include "gpu/runtime.h"

// From the whole-process benchmarks; docs/batch.md explains the rule.
#define GPU_SET_UP_MS 250.0  // pinning memory, opening streams and closing down
#define GPU_IMAGE_MS 0.5     // launches and waits
#define BUS_BYTES_PER_MS 2e7 // up and down
enum {
    LEAST_GPU_IMAGE_BYTES = 512 << 10,
    FEW_INPUTS = 32,
    DESCRIPTORS_FOR_GPU = 160, // CUDA opens dozens, which the lanes would then lack
};

static bool takes_every_image(const Job *job) {
    return job->device == DEVICE_GPU || job->gpu_start_ms == 0;
}

bool device_chooser_open(DeviceChooser *chooser, const Job *job, size_t input_count, Budget *budget,
                         Report *report) {
    *chooser = (DeviceChooser){.job = job, .budget = budget, .lock = PTHREAD_MUTEX_INITIALIZER};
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
    // Each queue to the GPU slows CUDA's start and end, and a few images need only one.
    if (input_count <= FEW_INPUTS)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", false);
    chooser->start = gpu_start_create(job->gpu_index, report);
    if (!chooser->start || !takes_every_image(job))
        return !failed(report);
    chooser->state = GPU_STARTING;
    gpu_start_now(chooser->start);
    Report own = {0};
    gpu_start_has_ended(chooser->start, &(size_t){0}, &own);
    return !insists || !failed(&own) ||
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
    size_t free_bytes = 0;
    if (!gpu_start_has_ended(chooser->start, &free_bytes, &report))
        return;
    if (failed(&report)) {
        give_up_on_gpu(chooser, &report);
        return;
    }
    budget_cap_device(chooser->budget, spare_share(free_bytes));
    if (atomic_compare_exchange_strong(&chooser->state, &(GpuState){GPU_STARTING}, GPU_IN_USE))
        log_message(LOG_DETAIL, "GPU %zu is ready", chooser->job->gpu_index);
}

bool gpu_is_in_use(DeviceChooser *chooser) {
    if (chooser->state == GPU_STARTING)
        see_if_started(chooser);
    return chooser->state == GPU_IN_USE;
}

static bool is_worth_the_trip(Shape input) {
    return packed_bytes(input) >= LEAST_GPU_IMAGE_BYTES;
}

bool should_use_gpu(DeviceChooser *chooser, Shape input) {
    return gpu_is_in_use(chooser) && (takes_every_image(chooser->job) || is_worth_the_trip(input));
}

static bool start_would_pay(const DeviceChooser *chooser, size_t inputs_left) {
    double cpu_ms_left = chooser->total_ms / (double)chooser->images_timed * (double)inputs_left /
                         (double)chooser->job->threads;
    double ms_left_once_started = cpu_ms_left - chooser->job->gpu_start_ms;
    return chooser->saved_ms > 0 &&
           ms_left_once_started * chooser->saved_ms / chooser->total_ms > GPU_SET_UP_MS;
}

void note_cpu_time(DeviceChooser *chooser, Shape input, double total_ms, double movable_ms,
                   size_t inputs_left) {
    if (chooser->state != GPU_UNTOUCHED)
        return;
    pthread_mutex_lock(&chooser->lock);
    chooser->images_timed++;
    chooser->total_ms += total_ms;
    if (is_worth_the_trip(input))
        chooser->saved_ms +=
            movable_ms - GPU_IMAGE_MS - (double)packed_bytes(input) / BUS_BYTES_PER_MS;
    if (chooser->state == GPU_UNTOUCHED && start_would_pay(chooser, inputs_left)) {
        chooser->state = GPU_STARTING;
        gpu_start_in_background(chooser->start);
    }
    pthread_mutex_unlock(&chooser->lock);
}
