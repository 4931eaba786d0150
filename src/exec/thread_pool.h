// Threads that help with loops. Several callers may share a pool; it lends helpers only while
// fewer than `size` threads are at work, so a batch of images does not oversubscribe the CPUs.
#pragma once

#include "base/base.h"

typedef struct ThreadPool ThreadPool;

// No two calls with the same `worker` overlap, so it can index scratch memory.
typedef void (*LoopBody)(void *context, size_t index, size_t worker);

// `size` counts the caller. Threads start when first needed. NULL if memory is short.
ThreadPool *thread_pool_create(size_t size);
void thread_pool_destroy(ThreadPool *pool);

// A NULL pool is the calling thread alone, here and below.
size_t thread_pool_size(const ThreadPool *pool);

// Indices start in rising order; `worker` stays below min(count, size).
void thread_pool_run(ThreadPool *pool, size_t count, LoopBody body, void *context);

// Callers that share a pool bracket their own work with these.
void thread_pool_enter(ThreadPool *pool);
void thread_pool_leave(ThreadPool *pool);
