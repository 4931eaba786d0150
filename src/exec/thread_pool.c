#include "exec/thread_pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/thread.h"

typedef struct Loop {
    LoopBody body;
    void *context;
    size_t count;
    atomic_size_t next_index;
    size_t next_worker, worker_limit;
    size_t helpers_inside;
    struct Loop *next;
} Loop;

struct ThreadPool {
    pthread_mutex_t lock;
    pthread_cond_t loop_opened, helper_left;
    Loop *open_loops;
    size_t size, callers, helpers_busy, helpers_started;
    bool closing;
    pthread_t helpers[];
};

static void drain(Loop *loop, size_t worker) {
    for (size_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;)
        loop->body(loop->context, index, worker);
#ifdef HAVE_AVX2
    // Streaming stores are not ordered with other stores. One fence here saves the kernels from
    // needing one after each row.
    __builtin_ia32_sfence();
#endif
}

static size_t idle_cpus(const ThreadPool *pool) {
    size_t working = max_size(pool->callers, 1) + pool->helpers_busy;
    return pool->size - min_size(working, pool->size);
}

static Loop *loop_to_help(const ThreadPool *pool) {
    for (Loop *loop = pool->open_loops; loop && idle_cpus(pool); loop = loop->next)
        if (loop->next_worker < loop->worker_limit && atomic_load(&loop->next_index) < loop->count)
            return loop;
    return NULL;
}

static void help(void *argument) {
    ThreadPool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        Loop *loop = loop_to_help(pool);
        if (!loop) {
            pthread_cond_wait(&pool->loop_opened, &pool->lock);
            continue;
        }
        size_t worker = loop->next_worker++;
        loop->helpers_inside++;
        pool->helpers_busy++;
        pthread_mutex_unlock(&pool->lock);
        drain(loop, worker);
        pthread_mutex_lock(&pool->lock);
        pool->helpers_busy--;
        if (--loop->helpers_inside == 0)
            pthread_cond_broadcast(&pool->helper_left);
    }
    pthread_mutex_unlock(&pool->lock);
}

// If a thread cannot start, only speed is lost, because the caller does the remaining work.
static void summon_helpers(ThreadPool *pool, size_t wanted) {
    wanted = min_size(wanted, idle_cpus(pool));
    while (pool->helpers_started < pool->helpers_busy + wanted &&
           thread_start(&pool->helpers[pool->helpers_started], help, pool))
        pool->helpers_started++;
    for (size_t i = 0; i < wanted; i++)
        pthread_cond_signal(&pool->loop_opened);
}

ThreadPool *thread_pool_create(size_t size) {
    ThreadPool *pool = calloc(1, sizeof *pool + size * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pool->size = max_size(size, 1);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->loop_opened, NULL);
    pthread_cond_init(&pool->helper_left, NULL);
    return pool;
}

void thread_pool_destroy(ThreadPool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->loop_opened);
    pthread_mutex_unlock(&pool->lock);
    for (size_t i = 0; i < pool->helpers_started; i++)
        pthread_join(pool->helpers[i], NULL);
    pthread_cond_destroy(&pool->helper_left);
    pthread_cond_destroy(&pool->loop_opened);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

size_t thread_pool_size(const ThreadPool *pool) {
    return pool ? pool->size : 1;
}

void thread_pool_run(ThreadPool *pool, size_t count, LoopBody body, void *context) {
    Loop loop = {.body = body, .context = context, .count = count, .next_worker = 1};
    loop.worker_limit = min_size(count, thread_pool_size(pool));
    if (!pool || loop.worker_limit <= 1) {
        drain(&loop, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    loop.next = pool->open_loops;
    pool->open_loops = &loop;
    summon_helpers(pool, loop.worker_limit - 1);
    pthread_mutex_unlock(&pool->lock);

    drain(&loop, 0);

    pthread_mutex_lock(&pool->lock);
    Loop **link = &pool->open_loops;
    while (*link != &loop)
        link = &(*link)->next;
    *link = loop.next;
    while (loop.helpers_inside)
        pthread_cond_wait(&pool->helper_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void thread_pool_enter(ThreadPool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->callers++;
    pthread_mutex_unlock(&pool->lock);
}

void thread_pool_leave(ThreadPool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->callers--;
    if (pool->open_loops)
        summon_helpers(pool, 1);
    pthread_mutex_unlock(&pool->lock);
}
