// Closed items, kept with their files' memory for the next inputs.
#pragma once

#include "run/item.h"

// A pool starts as zero, except for the lock.
typedef struct {
    pthread_mutex_t lock;
    Item *idle;
    size_t file_bytes;
} ItemPool;

// Returns NULL if memory is short.
Item *item_pool_take(ItemPool *pool);
void item_pool_put(ItemPool *pool, Item *item);
void item_pool_release(ItemPool *pool);
