// Which device an image runs on. `auto` measures the first images on the CPU, and starts CUDA on
// another thread only if the rest of the run would repay that.
#pragma once

#include "run/budget.h"
#include "run/job.h"

// Starts the GPU at once where the job insists on it. A process has one choice, as it has one CUDA.
bool device_choice_open(const Job *job, size_t input_count, Format output, Budget *budget,
                        Report *report);

bool gpu_is_in_use(void);
bool should_use_gpu(Shape input);

// `movable_ms` is the part of an image's time on the CPU that the GPU would take over.
void note_cpu_time(Shape input, double total_ms, double movable_ms, size_t inputs_left);

// Sends all later images to the CPU, with one warning.
void give_up_on_gpu(const Report *why);
