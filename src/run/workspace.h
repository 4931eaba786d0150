// The memory and stream that a lane or a batch keeps from image to image.
#pragma once

#include "commands/request.h"
#include "flow/needs.h"
#include "gpu/runtime.h"
#include "run/budget.h"

typedef struct {
    const MemorySpace *space;
    void *memory;
    size_t bytes;
} Reservation;

// A workspace starts as zero, except for its first five members.
typedef struct {
    const Request *request;
    Budget *budget;
    bool has_other_lanes; // Other lanes could use the CPU while this one waits for the GPU.
    // This optional hook runs before a wait for room in the budget, with no memory held.
    void (*before_waiting)(void *context);
    void *context;
    Footprint held;
    Reservation host, device;
    GpuStream *stream;
} Workspace;

// The memory for a piece's arenas. NULL stands for the native allocator.
typedef struct {
    uint8_t *host, *device;
    GpuStream *stream;
    bool is_in_batch;
} ArenaMemory;

static inline const MemorySpace *host_space(const Needs *needs) {
    return needs->on_gpu ? &pinned_memory : &pageable_memory;
}

// Waits for room in the budget, and grows the reservations if need be.
bool workspace_fit(Workspace *workspace, const Needs *needs, ArenaMemory *memory, Report *report);

// Reserves a batch's memory. The workspace must be empty, with its share of the budget in `held`.
bool workspace_reserve(Workspace *workspace, size_t pinned_bytes, Report *report);

// Gives all memory back, and then calls `before_waiting`.
void workspace_prepare_to_wait(Workspace *workspace);
// Gives all memory back.
void workspace_vacate(Workspace *workspace);
void workspace_close(Workspace *workspace);
