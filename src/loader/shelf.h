// The memory of batches. A shelf outlives its loader for as long as any of its blocks is out. On a
// GPU, a block that has come back is used again only after all work that was queued by then.
#pragma once

#include "loader/staging.h"

typedef struct Shelf Shelf;

typedef struct Block {
    Shelf *shelf;
    struct Block *next;
    uint8_t *memory;
    size_t bytes;
} Block;

// The shelf keeps at least `spare_count` blocks for later batches. If that is 0, the blocks are
// taken to differ in size, and it keeps some megabytes of them. The calling thread has selected the
// GPU, if there is one. Returns NULL on failure.
Shelf *shelf_create(int gpu, size_t spare_count, Report *report);
// The thread that created the shelf calls these two. `shelf` may be NULL.
Block *shelf_take(Shelf *shelf, size_t bytes, Report *report);
void shelf_close(Shelf *shelf);

// Any thread may call this. It neither calls CUDA nor waits for it.
void shelf_give_back(Block *block);
