// Buffers of a few sizes, kept for reuse. New memory costs a page fault for every 4 KiB, which is
// more than reading a file into it.
#pragma once

#include <pthread.h>

#include "base/report.h"

enum {
    BUFFER_SIZE_COUNT = 20, // They go from 64 KiB to 48 MiB. Larger buffers are not kept.
};

// A pool starts as zero, except for its lock and its limit. Any thread may use it.
typedef struct {
    pthread_mutex_t lock;
    size_t max_idle_bytes, idle_bytes;
    void *idle[BUFFER_SIZE_COUNT]; // Each idle buffer starts with the address of the next.
} BufferPool;

// Raises `*capacity` by up to a half, and returns a buffer of that size, or NULL on failure. In
// both functions `pool` may be NULL, and the memory is then the system's.
void *buffer_pool_take(BufferPool *pool, size_t *capacity, Report *report);
void buffer_pool_put(BufferPool *pool, void *buffer, size_t capacity);
// Gives the idle buffers back to the system.
void buffer_pool_empty(BufferPool *pool);
