// Threads that help with loops. Several callers may share a pool; it lends helpers only while
// fewer than `size` threads are at work, so a batch of images does not oversubscribe the CPUs.
#pragma once

#include "base/base.h"

typedef struct ThreadPool ThreadPool;

// No two calls with the same `worker` overlap, so it can index scratch memory.
typedef void (*LoopBody)(void *context, size_t index, size_t worker);

// Creates a pool of `size` threads, including the caller. Threads start when they are first needed.
// Returns NULL if memory is short.
ThreadPool *thread_pool_create(size_t size);
void thread_pool_destroy(ThreadPool *pool);

// In this function and those below, a NULL pool stands for the calling thread alone.
size_t thread_pool_size(const ThreadPool *pool);

// Calls `body` for each index. Indices are handed out in increasing order, and `worker` is always
// less than min(count, size).
void thread_pool_run(ThreadPool *pool, size_t count, LoopBody body, void *context);

// Callers that share a pool call these before and after their own work, so that the pool counts
// them as busy.
void thread_pool_enter(ThreadPool *pool);
void thread_pool_leave(ThreadPool *pool);
