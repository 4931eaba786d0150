// Device and pinned memory. Each allocation lies between two pages that fault, against the second.
#include "device.h"

#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ALIGNMENT = 256,
    // More would make every large arena resident.
    MAX_GARBAGE_BYTES = 4 << 20,
};

typedef struct Allocation {
    struct Allocation *next;
    MemoryKind kind;
    uint8_t *data, *pages;
    size_t bytes, page_bytes;
} Allocation;

static Allocation *allocations;
static size_t device_bytes_in_use;

static size_t device_capacity(void) {
    return emulator_setting("NCVTOOL_EMULATOR_MEMORY", (size_t)4 << 30);
}

static size_t guard_bytes(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool expose(const Allocation *allocation, bool exposed) {
    int access = exposed ? PROT_READ | PROT_WRITE : PROT_NONE;
    return mprotect(allocation->pages, allocation->page_bytes, access) == 0;
}

static void unmap(const Allocation *allocation) {
    ASAN_UNPOISON_MEMORY_REGION(allocation->pages, allocation->page_bytes);
    munmap(allocation->pages - guard_bytes(), allocation->page_bytes + 2 * guard_bytes());
}

static cudaError_t allocate(void **memory, size_t bytes, MemoryKind kind) {
    size_t room = kind == MEMORY_DEVICE ? device_capacity() - device_bytes_in_use : SIZE_MAX / 2;
    if (bytes > room || device_has_faulted())
        return cudaErrorMemoryAllocation;
    size_t page_bytes = round_up(bytes, guard_bytes());
    uint8_t *mapping = mmap(NULL, page_bytes + 2 * guard_bytes(), PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return cudaErrorMemoryAllocation;
    uint8_t *pages = mapping + guard_bytes();
    uint8_t *data = pages + page_bytes - round_up(bytes, ALIGNMENT);
    Allocation made = {allocations, kind, data, pages, bytes, page_bytes};
    Allocation *entry = expose(&made, true) ? malloc(sizeof *entry) : NULL;
    if (!entry) {
        unmap(&made);
        return cudaErrorMemoryAllocation;
    }
    memset(data, EMULATED_GARBAGE, min_size(bytes, MAX_GARBAGE_BYTES));
    if (kind == MEMORY_DEVICE) {
        expose(&made, false);
        device_bytes_in_use += bytes;
    }
    *entry = made;
    allocations = entry;
    *memory = data;
    return cudaSuccess;
}

static cudaError_t release(const void *memory, MemoryKind kind) {
    finish_all_streams(); // as CUDA does
    for (Allocation **link = &allocations; *link; link = &(*link)->next) {
        Allocation *entry = *link;
        if (entry->data != memory || entry->kind != kind)
            continue;
        device_bytes_in_use -= kind == MEMORY_DEVICE ? entry->bytes : 0;
        *link = entry->next;
        unmap(entry);
        free(entry);
        return cudaSuccess;
    }
    return memory ? cudaErrorInvalidValue : cudaSuccess;
}

void expose_device_memory(bool exposed) {
    for (const Allocation *entry = allocations; entry; entry = entry->next)
        if (entry->kind == MEMORY_DEVICE)
            expose(entry, exposed);
}

bool locate_memory(const void *start, size_t bytes, MemoryKind *kind) {
    *kind = MEMORY_PAGEABLE;
    for (const Allocation *entry = allocations; entry; entry = entry->next) {
        size_t offset = (uintptr_t)start - (uintptr_t)entry->data;
        if (offset < entry->bytes) {
            *kind = entry->kind;
            return bytes <= entry->bytes - offset;
        }
    }
    return true;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    device_lock();
    *total_bytes = device_capacity();
    *free_bytes = *total_bytes - device_bytes_in_use;
    return device_unlock(cudaSuccess);
}

cudaError_t cudaMalloc(void **memory, size_t bytes) {
    device_lock();
    return device_unlock(allocate(memory, bytes, MEMORY_DEVICE));
}

cudaError_t cudaHostAlloc(void **memory, size_t bytes, unsigned flags) {
    (void)flags;
    device_lock();
    return device_unlock(allocate(memory, bytes, MEMORY_PINNED));
}

cudaError_t cudaFree(void *memory) {
    device_lock();
    return device_unlock(release(memory, MEMORY_DEVICE));
}

cudaError_t cudaFreeHost(void *memory) {
    device_lock();
    return device_unlock(release(memory, MEMORY_PINNED));
}

cudaError_t cudaHostRegister(void *memory, size_t bytes, unsigned flags) {
    (void)memory, (void)bytes, (void)flags;
    return cudaErrorInvalidValue;
}

cudaError_t cudaHostUnregister(void *memory) {
    (void)memory;
    return cudaErrorInvalidValue;
}
