// What a run was asked to do.
#pragma once

#include "commands/command.h"

typedef enum {
    DEVICE_AUTO,
    DEVICE_CPU,
    DEVICE_GPU,
} DeviceChoice;

typedef struct {
    Step steps[MAX_STEPS];
    size_t step_count;
    const Command *command; // the last step's
    Invocation invocation;

    const char *files_from;
    bool nul_separated;
    size_t shard_index, shard_count;

    const char *output;  // NULL for the default names
    const Codec *format; // NULL unless the user chose one
    WriteOptions write;
    Value background; // with no channels unless it was given
    bool skip_existing, force;
    const char *rects_out;           // NULL unless boxes follow the pixels
    struct BoxSource *carried_boxes; // those of --rects, else a step's
    bool owns_carried_boxes;

    DeviceChoice device;
    size_t gpu_index;
    double gpu_start_ms; // what `auto` expects CUDA to take; 0 uses the GPU for everything
    size_t threads;
    size_t strip_rows; // 0 suits each image
    AllocatorKind allocator;
    size_t max_memory; // 0 for a share of what is free
    bool dry_run, verify;
    bool times_stages;
} Job;
