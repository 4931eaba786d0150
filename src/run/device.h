// Chooses the device for each image. `auto` measures the first images on the CPU, and starts CUDA
// on another thread only if the rest of the run would repay that. Then it compares what each size
// of image costs the lanes on either device.
#pragma once

#include "commands/request.h"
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
    SIZE_CLASSES = 32, // The images of each are four times as large as those of the last.
};

typedef struct {
    const Request *request;
    Budget *budget;
    GpuStart *start;
    bool plans_ahead;     // The only input is planned for the GPU while that starts.
    bool has_early_start; // CUDA began to start while the inputs were listed.
    _Atomic GpuState state;

    pthread_mutex_t lock;
    size_t images_timed;
    double total_ms, saved_ms;
    Cost on_cpu[SIZE_CLASSES], on_gpu[SIZE_CLASSES];
    _Atomic bool suits_cpu[SIZE_CLASSES];
    _Atomic bool has_met_large_image;
} DeviceChooser;

// Call this before the inputs are listed. If they are bound to be many, it starts the GPU
// meanwhile.
void device_chooser_open(DeviceChooser *chooser, const Request *request, GpuStart *start,
                         Budget *budget);
// Call this next if the run has one input, and that is a file.
void device_chooser_note_only_input(DeviceChooser *chooser, const char *path);
// Call these before the first input and after the last. One of them fails if the user insists on a
// GPU that does not start.
bool device_chooser_begin(DeviceChooser *chooser, Report *report);
bool device_chooser_end(DeviceChooser *chooser, Report *report);

// Starts the GPU if this one streamed input repays that. The input may then be planned for it.
void start_gpu_for_stream(DeviceChooser *chooser, size_t decoded_bytes);
// Call this once an input is planned for the GPU. It returns false if the GPU has failed to start,
// and also fails the report if the user insists on the GPU.
bool wait_for_gpu_start(DeviceChooser *chooser, Report *report);

bool gpu_is_in_use(DeviceChooser *chooser);
bool should_use_gpu(DeviceChooser *chooser, Shape input);

bool gpu_takes_every_image(const Request *request);
// Whether an image that no batch takes should still use the GPU.
bool is_worth_going_alone(const Request *request, size_t decoded_bytes);

// `ms` is the time that lanes spent on an image of a batch.
void note_gpu_time(DeviceChooser *chooser, Shape input, double ms);
// `movable_ms` is the part of an image's time on the CPU that the GPU would take over.
void note_cpu_time(DeviceChooser *chooser, Shape input, double total_ms, double movable_ms,
                   size_t inputs_left);

// Sends all later images to the CPU, with one warning.
void give_up_on_gpu(DeviceChooser *chooser, const Report *why);
// Warns once. The GPU goes on with the images that fit.
void note_gpu_is_too_small(DeviceChooser *chooser, const Report *why);
