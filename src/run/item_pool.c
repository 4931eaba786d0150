#include "run/item_pool.h"

enum {
    IDLE_SHARE = 32, // Idle file buffers may take the budget divided by this.
};

ItemPool item_pool_for(Budget *budget) {
    return (ItemPool){.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                      .buffers = {.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                                  .max_idle_bytes = budget_limit(budget).host / IDLE_SHARE}};
}

Item *item_pool_take(ItemPool *pool) {
    pthread_mutex_lock(&pool->lock);
    Item *item = pool->idle;
    if (item)
        pool->idle = item->next;
    pthread_mutex_unlock(&pool->lock);
    if (!item && (item = calloc(1, sizeof *item)))
        item->image.buffer.pool = &pool->buffers;
    return item;
}

void item_pool_put(ItemPool *pool, Item *item) {
    pthread_mutex_lock(&pool->lock);
    item->next = pool->idle;
    pool->idle = item;
    pthread_mutex_unlock(&pool->lock);
}

void item_pool_release(ItemPool *pool) {
    while (pool->idle) {
        Item *item = item_pool_take(pool);
        item_release(item);
        free(item);
    }
    buffer_pool_empty(&pool->buffers);
}
