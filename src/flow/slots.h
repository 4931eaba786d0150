// Slots are small arenas inside an executor's. Each serves one tile or part at a time.
#pragma once

#include "flow/needs.h"

enum {
    MAX_SLOTS = 768,                  // This many go out to the GPU in one launch.
    MAX_PINNED_SLOT_BYTES = 96 << 20, // All slots together take at most this much.
};

typedef struct {
    Report report;
    Allocator host_arena, device_arena;
    CommandList commands;
    Executor host, exec;
} Slot;

typedef struct {
    Slot *items;
    Executor **executors; // This list, one for each slot, is what a batch sends out.
    size_t count;
} Slots;

typedef struct {
    uint8_t *host, *device;
} SlotMemory;

SlotMemory slot_memory(Executor *outer, size_t host_bytes, size_t device_bytes);
// Cuts the memory into slots of these sizes. There are none while counting, or after a failure.
Slots slots_open(Executor *outer, SlotMemory memory, size_t count, size_t host_bytes,
                 size_t device_bytes);
size_t slots_heap_bytes(size_t count);
void slots_close(Slots slots);

Arenas slot_arenas(Slot *slot, const Executor *outer);
void slot_empty(Slot *slot);
