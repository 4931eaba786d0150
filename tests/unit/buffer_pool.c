#include "base/buffer_pool.h"

#include "harness/test.h"

TEST(buffer_pool_reuses_buffers_of_a_size_within_its_limit) {
    BufferPool pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .max_idle_bytes = 200 << 10};
    Report report = {0};
    size_t sizes[] = {100 << 10, 128 << 10, 97 << 10, 65 << 10};
    void *first = buffer_pool_take(&pool, &sizes[0], &report);
    void *second = buffer_pool_take(&pool, &sizes[1], &report);
    CHECK(sizes[0] == 128 << 10 && sizes[1] == 128 << 10);
    buffer_pool_put(&pool, first, sizes[0]);
    buffer_pool_put(&pool, second, sizes[1]);
    CHECK(pool.idle_bytes == 128 << 10);

    void *smaller = buffer_pool_take(&pool, &sizes[3], &report);
    CHECK(smaller != first && sizes[3] == 96 << 10);
    CHECK(buffer_pool_take(&pool, &sizes[2], &report) == first);
    buffer_pool_put(&pool, smaller, sizes[3]);
    buffer_pool_put(&pool, first, sizes[2]);
    buffer_pool_empty(&pool);
    CHECK(!pool.idle_bytes && !failed(&report));
}
