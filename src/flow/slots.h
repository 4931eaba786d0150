// Small arenas inside an executor's, each for one tile on its way, with executors of their own.
#pragma once

#include "exec/commands.h"
#include "exec/executor.h"

enum {
    MAX_TILES_PER_LAUNCH = 768,
    MAX_PINNED_SLOT_BYTES = 96 << 20, // of all slots
};

// On the GPU, `exec` writes its commands down for a batch.
typedef struct {
    Report report;
    Allocator host_arena, device_arena;
    Executor host, exec;
    CommandList commands;
} Slot;

typedef struct {
    Slot *items;
    Executor **pieces; // the `exec` of each, for a batch
    size_t count;
} Slots;

// For a slot whose arenas are open.
void slot_open_executors(Slot *slot, Executor *outer);
void slot_empty(Slot *slot);

// There are none while counting, or after a failure.
Slots slots_open(Executor *outer, size_t count, size_t host_bytes, size_t device_bytes);
size_t slots_heap_bytes(size_t count);
void slots_close(Slots slots);
