#include <sched.h>
#include <stdatomic.h>

#include "harness/test.h"

enum {
    POOL_SIZE = 4,
    MAX_INDICES = 300,
};

typedef struct {
    size_t count;
    atomic_int visits[MAX_INDICES];
    atomic_bool worker_is_busy[POOL_SIZE];
    atomic_bool misused_a_worker;
} Visits;

static void visit(void *context, size_t index, size_t worker) {
    Visits *tally = context;
    if (worker >= min_size(tally->count, POOL_SIZE) ||
        atomic_exchange(&tally->worker_is_busy[worker], true)) {
        tally->misused_a_worker = true;
        return;
    }
    tally->visits[index]++;
    sched_yield();
    tally->worker_is_busy[worker] = false;
}

static bool visits_each_index_once(ThreadPool *pool, size_t count) {
    Visits tally = {.count = count};
    thread_pool_run(pool, count, visit, &tally);
    for (size_t i = 0; i < MAX_INDICES; i++)
        if (tally.visits[i] != (i < count))
            return false;
    return !tally.misused_a_worker;
}

TEST(thread_pool_runs_each_index_once) {
    ThreadPool *pool = thread_pool_create(POOL_SIZE);
    const size_t counts[] = {0, 1, 2, POOL_SIZE, MAX_INDICES};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        CHECK(visits_each_index_once(pool, counts[i]) && visits_each_index_once(NULL, counts[i]));
    thread_pool_destroy(pool);
}

typedef struct {
    ThreadPool *pool;
    atomic_int mistakes;
} Sharing;

static void use_shared_pool(void *context, size_t index, size_t worker) {
    (void)worker;
    Sharing *sharing = context;
    thread_pool_enter(sharing->pool);
    sharing->mistakes += !visits_each_index_once(sharing->pool, index);
    thread_pool_leave(sharing->pool);
}

TEST(thread_pool_serves_several_callers) {
    Sharing sharing = {.pool = thread_pool_create(POOL_SIZE)};
    thread_pool_run(test_threads(), 24, use_shared_pool, &sharing);
    thread_pool_destroy(sharing.pool);
    CHECK_EQUAL(sharing.mistakes, 0);
}
