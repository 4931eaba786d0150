#include "base/buffer_pool.h"

#include "base/pages.h"

static size_t size_at(size_t index) {
    return (index % 2 ? 96ul << 10 : 64ul << 10) << index / 2;
}

// Returns BUFFER_SIZE_COUNT if no size is large enough.
static size_t index_for(size_t capacity) {
    size_t index = 0;
    while (index < BUFFER_SIZE_COUNT && size_at(index) < capacity)
        index++;
    return index;
}

static void *take_idle(BufferPool *pool, size_t index) {
    pthread_mutex_lock(&pool->lock);
    void **buffer = pool->idle[index];
    if (buffer) {
        pool->idle[index] = *buffer;
        pool->idle_bytes -= size_at(index);
    }
    pthread_mutex_unlock(&pool->lock);
    return buffer;
}

void *buffer_pool_take(BufferPool *pool, size_t *capacity, Report *report) {
    size_t index = index_for(*capacity);
    void *buffer = NULL;
    if (pool && index < BUFFER_SIZE_COUNT) {
        *capacity = size_at(index);
        buffer = take_idle(pool, index);
    }
    return buffer ? buffer : pages_reserve(*capacity, report);
}

void buffer_pool_put(BufferPool *pool, void *buffer, size_t capacity) {
    size_t index = index_for(capacity);
    if (pool && buffer && index < BUFFER_SIZE_COUNT) {
        pthread_mutex_lock(&pool->lock);
        if (pool->idle_bytes + capacity <= pool->max_idle_bytes) {
            *(void **)buffer = pool->idle[index];
            pool->idle[index] = buffer;
            pool->idle_bytes += capacity;
            buffer = NULL;
        }
        pthread_mutex_unlock(&pool->lock);
    }
    pages_release(buffer, capacity);
}

void buffer_pool_empty(BufferPool *pool) {
    for (size_t index = 0; index < BUFFER_SIZE_COUNT; index++)
        for (void *buffer; (buffer = take_idle(pool, index));)
            pages_release(buffer, size_at(index));
}
