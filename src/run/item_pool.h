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
// A batch counts the whole of each item's buffer. If all items kept the size of the largest file
// that they had met, a few large files would soon leave every batch nearly empty.
void item_drop_outgrown_buffers(Item *item);
void item_pool_put(ItemPool *pool, Item *item);
void item_pool_release(ItemPool *pool);
