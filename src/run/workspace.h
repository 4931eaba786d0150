// The memory and stream that one lane keeps from image to image.
#pragma once

#include "base/file.h"
#include "gpu/runtime.h"
#include "run/budget.h"
#include "run/job.h"

// What the counting pass found.
typedef struct {
    bool on_gpu;
    size_t host_arena, device_arena;
    size_t host_besides; // the file's bytes, and what --verify takes
} Needs;

typedef struct {
    const MemorySpace *space;
    void *memory;
    size_t bytes;
} Block;

// Zero but for the first three members is an empty workspace.
typedef struct {
    const Job *job;
    Budget *budget;
    bool has_neighbours; // other lanes could use the CPU while this one waits for the GPU
    Footprint held;
    Block host_block, device_block;
    Allocator host, device;
    GpuStream *stream;
    FileBuffer file;
} Workspace;

// Waits for room in the budget, grows the blocks if need be, and opens both allocators.
bool workspace_begin(Workspace *workspace, const Needs *needs, Report *report);
// Drops the buffers of the image, and keeps the blocks.
void workspace_end(Workspace *workspace, Report *report);

// Gives all memory back, the file's included.
void workspace_vacate(Workspace *workspace);
void workspace_close(Workspace *workspace);
