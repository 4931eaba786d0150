// Which device an image runs on. `auto` measures the first images on the CPU, and starts CUDA on
// another thread only if the rest of the run would repay that. Then it compares what each size of
// image costs the lanes on either device.
#pragma once

#include "commands/job.h"
#include "run/budget.h"
#include "run/gpu_start.h"

typedef enum {
    GPU_UNTOUCHED,
    GPU_STARTING,
    GPU_IN_USE,
    GPU_UNUSED,
} GpuState;

// What images of about one size have cost the lanes on one device.
typedef struct {
    _Atomic size_t images;
    double ms, bytes;
} Cost;

enum {
    SIZE_CLASSES = 32, // each four times the last
};

typedef struct {
    const Job *job;
    Budget *budget;
    GpuStart *start;
    _Atomic GpuState state;

    pthread_mutex_t lock;
    size_t images_timed;
    double total_ms, saved_ms;
    Cost on_cpu[SIZE_CLASSES], on_gpu[SIZE_CLASSES];
    _Atomic bool suits_cpu[SIZE_CLASSES];
    _Atomic bool has_met_large_image;
} DeviceChooser;

// Before the inputs are listed. Where they are bound to be many, it starts the GPU meanwhile.
bool device_chooser_open(DeviceChooser *chooser, const Job *job, Budget *budget, Report *report);
// Once they are. Waits for the GPU where the job insists on it.
bool device_chooser_begin(DeviceChooser *chooser, size_t input_count, Report *report);
// Takes a zeroed one too.
void device_chooser_close(DeviceChooser *chooser);

// For an input that goes in strips. Waits for the GPU to start if this one alone repays that.
void start_gpu_for_strips(DeviceChooser *chooser, Shape input);

bool gpu_is_in_use(DeviceChooser *chooser);
bool should_use_gpu(DeviceChooser *chooser, Shape input);

bool gpu_takes_every_image(const Job *job);
// For an image that should use the GPU, but that no batch takes.
bool is_worth_going_alone(const Job *job, Shape input);

// The time that lanes spent on an image of a batch.
void note_gpu_time(DeviceChooser *chooser, Shape input, double ms);
// `movable_ms` is the part of an image's time on the CPU that the GPU would take over.
void note_cpu_time(DeviceChooser *chooser, Shape input, double total_ms, double movable_ms,
                   size_t inputs_left);

// Sends all later images to the CPU, with one warning.
void give_up_on_gpu(DeviceChooser *chooser, const Report *why);
// Warns once. The GPU goes on with the images that fit.
void note_gpu_is_too_small(DeviceChooser *chooser, const Report *why);
