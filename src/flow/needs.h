// Counting: work runs first against allocators with nothing behind them, to size its arenas.
#pragma once

#include "exec/executor.h"

typedef struct {
    bool on_gpu;
    bool must_be_alone; // The work waits for the GPU, which nothing in a batch can do.
    size_t host_arena, device_arena;
    size_t host_heap; // This is all that it takes outside the arenas.
} Needs;

// Where work runs. Without `device`, that is the CPU.
typedef struct {
    Allocator *host, *device;
    GpuStream *stream;
    CommandList *commands; // In a batch, the GPU's work is queued here.
} Arenas;

// The work returns what it takes outside the arenas.
Needs count_needs(size_t (*work)(void *context, Arenas arenas), void *context, bool on_gpu,
                  Report *report);

// Fills `host` with an executor for the CPU, and returns the one for the arenas' device.
Executor open_executors(Executor *host, Arenas arenas, Backend cpu_backend, ThreadPool *threads,
                        Report *report);
