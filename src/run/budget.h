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
    _Atomic size_t tickets_issued,
        tickets_served; // first come, first served, or large images would starve
} Budget;

// How much of free memory a run takes unless told otherwise.
static inline size_t spare_share(size_t free_bytes) {
    return free_bytes / 5 * 4;
}

void budget_open(Budget *budget, Footprint limit);
Footprint budget_limit(Budget *budget);
// Call it before any of the GPU's memory is taken.
void budget_set_device(Budget *budget, size_t max_bytes, bool is_shared);
// How much of the host's memory this footprint takes.
size_t budget_host_bytes(const Budget *budget, Footprint footprint);

// Waits its turn. The caller holds nothing, and `wanted` is within the limit, so the turn comes.
void budget_take(Budget *budget, Footprint wanted);
// False instead of waiting.
bool budget_try_to_take(Budget *budget, Footprint wanted);
void budget_return(Budget *budget, Footprint held);

// While someone waits, holders give back what they hold between images.
bool budget_is_contended(Budget *budget);
