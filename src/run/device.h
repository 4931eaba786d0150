// Which device an image runs on. `auto` measures the first images on the CPU, and starts CUDA on
// another thread only if the rest of the run would repay that.
#pragma once

#include "run/budget.h"
#include "run/gpu_start.h"
#include "run/job.h"

typedef enum {
    GPU_UNTOUCHED,
    GPU_STARTING,
    GPU_IN_USE,
    GPU_UNUSED,
} GpuState;

typedef struct {
    const Job *job;
    Budget *budget;
    GpuStart *start;
    _Atomic GpuState state;

    pthread_mutex_t lock;
    size_t images_timed;
    double total_ms, saved_ms;
    _Atomic bool has_met_large_image;
} DeviceChooser;

// Starts the GPU at once where the job insists on it.
bool device_chooser_open(DeviceChooser *chooser, const Job *job, size_t input_count, Budget *budget,
                         Report *report);
// Takes a zeroed one too.
void device_chooser_close(DeviceChooser *chooser);

bool gpu_is_in_use(DeviceChooser *chooser);
bool should_use_gpu(DeviceChooser *chooser, Shape input);

// `movable_ms` is the part of an image's time on the CPU that the GPU would take over.
void note_cpu_time(DeviceChooser *chooser, Shape input, double total_ms, double movable_ms,
                   size_t inputs_left);

// Sends all later images to the CPU, with one warning.
void give_up_on_gpu(DeviceChooser *chooser, const Report *why);
// Warns once. The GPU goes on with the images that fit.
void note_gpu_is_too_small(DeviceChooser *chooser, const Report *why);
