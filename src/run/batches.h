// Batches of items on the GPU. Lanes start items into the open batch; the batch's own thread sends
// it out and waits; then lanes finish its items. Several batches are at different points at once.
#pragma once

#include "run/item.h"

typedef struct Batches Batches;

typedef enum {
    JOINED,
    ALL_BUSY, // for now
    UNFIT,    // the item has to go alone
} Admission;

// NULL if memory is short. Threads and memory come when first needed.
Batches *batches_create(Run *run);
// Takes NULL too. All items have left.
void batches_destroy(Batches *all);

// For an item planned for the GPU. If it has JOINED, start it in `memory`, then call
// batches_note_start.
Admission batches_admit(Batches *all, Item *item, ArenaMemory *memory);
void batches_note_start(Item *item);
// Sends the open batch out without waiting for more items.
void batches_flush(Batches *all);

// An item that the GPU is done with, else NULL. Finish it, then call batches_leave.
Item *batches_take_done(Batches *all);
void batches_leave(Item *item);
bool batches_are_empty(const Batches *all);

// A number that changes when a batch gets done or free. Read it, look for work, and then wait with
// it.
size_t batches_epoch(const Batches *all);
void batches_wait(Batches *all, size_t epoch);
