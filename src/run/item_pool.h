// Closed items and their files' memory, kept for the next inputs.
#pragma once

#include "run/item.h"

typedef struct {
    pthread_mutex_t lock;
    Item *idle;
    // A batch counts the whole of each item's buffer, so each file gets one of about its own size.
    BufferPool buffers;
} ItemPool;

ItemPool item_pool_for(Budget *budget);
// Returns NULL if memory is short.
Item *item_pool_take(ItemPool *pool);
// The item has released its buffers.
void item_pool_put(ItemPool *pool, Item *item);
void item_pool_release(ItemPool *pool);
