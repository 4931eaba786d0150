// A whole run: what was asked for, and what became of each input.
#pragma once

#include "codec/encode.h"
#include "ops/command.h"

typedef enum {
    DEVICE_AUTO,
    DEVICE_CPU,
    DEVICE_GPU,
} DeviceChoice;

typedef struct {
    const Command *command;
    void *settings;
    Invocation invocation;

    const char *files_from;
    bool nul_separated;
    size_t shard_index, shard_count;

    const char *output; // NULL for the default names
    Format format;      // FORMAT_NONE unless the user chose one
    WriteOptions write;
    bool skip_existing, force;

    DeviceChoice device;
    size_t gpu_index;
    double gpu_start_ms; // what `auto` expects CUDA to take; 0 uses the GPU for everything
    size_t threads;
    AllocatorKind allocator;
    size_t max_memory; // 0 for a share of what is free
    bool dry_run, verify;
    bool times_stages; // wait for the GPU after each stage, so that each gets its own time
} Job;

typedef enum {
    STAGE_READ,
    STAGE_RESERVE,
    STAGE_DECODE,
    STAGE_KERNELS,
    STAGE_VERIFY,
    STAGE_ENCODE,
    STAGE_WRITE,
    STAGE_COUNT,
} Stage;

extern const char *const stage_names[STAGE_COUNT];

typedef struct {
    char *path;
    Shape shape;
    int level;
} Output;

typedef struct {
    const char *input; // NULL if the command made its own
    Report report;
    bool skipped, on_gpu;
    size_t peak_bytes;
    double ms[STAGE_COUNT];
    Output outputs[MAX_RESULTS];
    size_t output_count;
    Place places[MAX_RESULTS];
    size_t place_count;
} Outcome;

double outcome_total_ms(const Outcome *outcome);

typedef struct {
    void *context;
    void (*begin)(void *context, size_t input_count);
    // Once for each input, from any thread and in any order.
    void (*finish)(void *context, size_t index, const Outcome *outcome);
} Observer;

// Fails for what concerns the whole run. What happens to single inputs goes to the observer.
bool run_job(const Job *job, const Observer *observer, Report *report);
