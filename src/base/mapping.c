#include "base/mapping.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/fork.h"

enum {
    FAULT_AROUND_BYTES = 64 << 10, // what Linux maps for one page fault
    MAX_WALK_BYTES = 512 << 10,
    MIN_GIVEN_BACK_BYTES = 512 << 10,
};

struct Mapping {
    uint8_t *start;
    size_t size;
    atomic_bool has_lost_pages;
    LIST_ENTRY(Mapping) links;
};

// A signal handler belongs to the whole process, so this list does too. The handler may take the
// lock, since no thread touches a mapping while it holds it.
PROCESS_LOCK(lock);
static LIST_HEAD(, Mapping) mappings;
static struct sigaction earlier_action;

static bool zero_from(const void *address) {
    Mapping *mapping;
    LIST_FOREACH (mapping, &mappings, links) {
        size_t offset = (uintptr_t)address - (uintptr_t)mapping->start;
        if (offset >= mapping->size)
            continue;
        offset -= offset % (size_t)getpagesize();
        mapping->has_lost_pages = true;
        return mmap(mapping->start + offset, mapping->size - offset, PROT_READ,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
    }
    return false;
}

static void on_bus_error(int number, siginfo_t *signal, void *context) {
    (void)context;
    bool is_mended = false;
    if (signal->si_code == BUS_ADRERR) {
        pthread_mutex_lock(&lock);
        is_mended = zero_from(signal->si_addr);
        pthread_mutex_unlock(&lock);
    }
    if (!is_mended) {
        sigaction(number, &earlier_action, NULL);
        raise(number);
    }
}

void mapping_catch_bus_errors(void) {
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO},
              &earlier_action);
}

Mapping *mapping_open(int descriptor, size_t size) {
    Mapping *mapping = calloc(1, sizeof *mapping);
    void *start = mapping ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    if (start == MAP_FAILED) {
        free(mapping);
        return NULL;
    }
    mapping->start = start;
    mapping->size = size;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&mappings, mapping, links);
    pthread_mutex_unlock(&lock);
    return mapping;
}

Bytes mapping_bytes(const Mapping *mapping) {
    return (Bytes){mapping->start, mapping->size};
}

bool mapping_has_lost_pages(const Mapping *mapping) {
    return mapping->has_lost_pages;
}

static Bytes mapping_around(const uint8_t *address) {
    Bytes found = {0};
    Mapping *mapping;
    pthread_mutex_lock(&lock);
    LIST_FOREACH (mapping, &mappings, links)
        if ((uintptr_t)address - (uintptr_t)mapping->start < mapping->size)
            found = mapping_bytes(mapping);
    pthread_mutex_unlock(&lock);
    return found;
}

void mapping_give_back(Bytes used) {
    if (used.size < MIN_GIVEN_BACK_BYTES || !mapping_around(used.data).size)
        return;
    size_t page = (size_t)getpagesize(), skipped = -(uintptr_t)used.data % page;
    madvise((void *)(used.data + skipped), (used.size - skipped) / page * page, MADV_DONTNEED);
}

void mapped_walk_to(MappedWalk *walk, const uint8_t *address) {
    if (!walk->first_address)
        *walk = (MappedWalk){.first_address = address, .last_address = address};
    walk->resident_bytes +=
        min_size((size_t)labs(address - walk->last_address), FAULT_AROUND_BYTES);
    walk->last_address = address;
    if (walk->resident_bytes < MAX_WALK_BYTES)
        return;
    Bytes mapped = mapping_around(walk->first_address);
    if (mapped.size) {
        size_t first = (size_t)(walk->first_address - mapped.data),
               last = (size_t)(address - mapped.data), start = min_size(first, last);
        start -= min_size(start, FAULT_AROUND_BYTES + start % FAULT_AROUND_BYTES);
        madvise((void *)(mapped.data + start), max_size(first, last) - start, MADV_DONTNEED);
    }
    *walk = (MappedWalk){.first_address = address, .last_address = address};
}

void mapping_close(Mapping *mapping) {
    pthread_mutex_lock(&lock);
    LIST_REMOVE(mapping, links);
    pthread_mutex_unlock(&lock);
    munmap(mapping->start, mapping->size);
    free(mapping);
}
