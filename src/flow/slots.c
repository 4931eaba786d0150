#include "flow/slots.h"

#include "gpu/runtime.h"

SlotMemory slot_memory(Executor *outer, size_t host_bytes, size_t device_bytes) {
    return (SlotMemory){.host = exec_alloc(exec_host(outer), host_bytes),
                        .device = outer->host ? exec_alloc(outer, device_bytes) : NULL};
}

Arenas slot_arenas(Slot *slot, const Executor *outer) {
    return (Arenas){.host = &slot->host_arena,
                    .device = outer->host ? &slot->device_arena : NULL,
                    .stream = outer->stream,
                    .commands = &slot->commands};
}

void slot_empty(Slot *slot) {
    commands_clear(&slot->commands);
    allocator_unwind(&slot->host_arena, 0);
    allocator_unwind(&slot->device_arena, 0);
}

Slots slots_open(Executor *outer, SlotMemory memory, size_t count, size_t host_bytes,
                 size_t device_bytes) {
    Executor *host = exec_host(outer);
    Slots slots = {0};
    if (exec_is_live(outer)) {
        slots.items = array_of_zeros(count, sizeof *slots.items, outer->report);
        slots.executors = array_of_zeros(count, sizeof(Executor *), outer->report);
    }
    for (; slots.items && slots.executors && slots.count < count; slots.count++) {
        Slot *slot = &slots.items[slots.count];
        allocator_open_over(&slot->host_arena, host->allocator->space,
                            memory.host + slots.count * host_bytes, host_bytes, MAX_ALIGNMENT,
                            outer->report);
        if (memory.device)
            allocator_open_over(&slot->device_arena, &device_memory,
                                memory.device + slots.count * device_bytes, device_bytes,
                                MAX_ALIGNMENT, outer->report);
        slot->exec = open_executors(&slot->host, slot_arenas(slot, outer), host->backend, NULL,
                                    &slot->report);
        slots.executors[slots.count] = &slot->exec;
    }
    return slots;
}

size_t slots_heap_bytes(size_t count) {
    return count * (sizeof(Slot) + sizeof(Executor *));
}

void slots_close(Slots slots) {
    for (size_t i = 0; i < slots.count; i++) {
        Slot *slot = &slots.items[i];
        slot_empty(slot);
        commands_release(&slot->commands);
        allocator_close(&slot->host_arena, &slot->report);
        allocator_close(&slot->device_arena, &slot->report);
    }
    free(slots.items);
    free(slots.executors);
}
