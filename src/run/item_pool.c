#include "run/item_pool.h"

enum {
    IDLE_SHARE = 32, // The file buffers of idle items may take the budget divided by this.
    MAX_SPARE_BYTES = 512 << 10,
};

Item *item_pool_take(ItemPool *pool) {
    pthread_mutex_lock(&pool->lock);
    Item *item = pool->idle;
    if (item) {
        pool->idle = item->next;
        pool->file_bytes -= item_buffer_bytes(item);
    }
    pthread_mutex_unlock(&pool->lock);
    return item ? item : calloc(1, sizeof *item);
}

void item_drop_outgrown_buffers(Item *item) {
    if (item->image.buffer.capacity > 2 * item->image.buffer.bytes.size + MAX_SPARE_BYTES)
        item_release_buffers(item);
}

void item_pool_put(ItemPool *pool, Item *item) {
    size_t most = budget_limit(&item->run->budget).host / IDLE_SHARE;
    pthread_mutex_lock(&pool->lock);
    if (pool->file_bytes + item_buffer_bytes(item) > most)
        item_release_buffers(item);
    pool->file_bytes += item_buffer_bytes(item);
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
}
