#include "flow/slots.h"

#include "base/array.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"

void slot_open_executors(Slot *slot, Executor *outer) {
    slot->host = cpu_executor(exec_host(outer)->backend, &slot->host_arena, NULL, &slot->report);
    slot->exec = outer->backend == BACKEND_GPU
                     ? gpu_executor(&slot->device_arena, outer->stream, &slot->host)
                     : slot->host;
    slot->exec.commands = outer->backend == BACKEND_GPU ? &slot->commands : NULL;
}

void slot_empty(Slot *slot) {
    commands_clear(&slot->commands);
    allocator_unwind(&slot->host_arena, 0);
    allocator_unwind(&slot->device_arena, 0);
}

Slots slots_open(Executor *outer, size_t count, size_t host_bytes, size_t device_bytes) {
    Executor *host = exec_host(outer);
    uint8_t *on_host = exec_alloc(host, count * host_bytes);
    uint8_t *on_device = outer == host ? NULL : exec_alloc(outer, count * device_bytes);
    Slots slots = {0};
    if (exec_is_live(outer)) {
        slots.items = array_of_zeros(count, sizeof *slots.items, outer->report);
        slots.pieces = array_of_zeros(count, sizeof(Executor *), outer->report);
    }
    for (; slots.items && slots.pieces && slots.count < count; slots.count++) {
        Slot *slot = &slots.items[slots.count];
        slots.pieces[slots.count] = &slot->exec;
        allocator_open_over(&slot->host_arena, host->allocator->space,
                            on_host + slots.count * host_bytes, host_bytes, MAX_ALIGNMENT,
                            outer->report);
        if (on_device)
            allocator_open_over(&slot->device_arena, &device_memory,
                                on_device + slots.count * device_bytes, device_bytes, MAX_ALIGNMENT,
                                outer->report);
        slot_open_executors(slot, outer);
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
        if (slot->exec.backend == BACKEND_GPU)
            allocator_close(&slot->device_arena, &slot->report);
    }
    free(slots.items);
    free(slots.pieces);
}
