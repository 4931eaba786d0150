// The bound on memory in flight, on the host and on the GPU.
#pragma once

#include <pthread.h>

#include "base/base.h"

typedef struct {
    size_t host, device;
} Footprint;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Footprint taken;
    // These are read for each image, without the lock.
    _Atomic size_t host_limit, device_limit;
    _Atomic bool is_shared; // The GPU has no memory of its own, as on a Jetson.
    // Waiting threads are served in order, since large images would otherwise starve.
    _Atomic size_t tickets_issued, tickets_served;
    // This optional hook runs whenever a thread has begun to wait.
    void (*on_contention)(void *context);
    void *context;
} Budget;

// Returns how much of the free memory a run takes unless told otherwise.
static inline size_t usable_share(size_t free_bytes) {
    return free_bytes / 5 * 4;
}

void budget_open(Budget *budget, Footprint limit);
Footprint budget_limit(Budget *budget);
// Call it before any of the GPU's memory is taken.
void budget_set_device(Budget *budget, size_t max_bytes, bool is_shared);
// Returns how much of the host's memory this footprint takes.
size_t budget_host_bytes(const Budget *budget, Footprint footprint);

// Waits for room. The caller must hold no share, and `wanted` must be within the limit.
void budget_take(Budget *budget, Footprint wanted);
// Returns false instead of waiting.
bool budget_try_to_take(Budget *budget, Footprint wanted);
void budget_return(Budget *budget, Footprint held);

// Whether a thread is waiting. If so, the others give back their shares between images.
bool budget_is_contended(Budget *budget);
