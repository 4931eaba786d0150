// Batches of items on the GPU. Lanes start items into the open batch; the batch's own thread sends
// it out and waits; then lanes finish its items. Several batches are at different points at once.
#pragma once

#include "run/item.h"

typedef struct Batches Batches;

typedef enum {
    JOINED,
    ALL_BUSY, // No batch has room at the moment.
    UNFIT,    // The item has to run alone.
} Admission;

// Returns NULL if memory is short. Threads and memory are taken when they are first needed.
Batches *batches_create(Run *run);
// `all` may be NULL. Every item must have left its batch.
void batches_destroy(Batches *all);

// Offers the open batch an item that was planned for the GPU. If this returns JOINED, start the
// item in `memory`, and then call batches_note_start.
Admission batches_admit(Batches *all, Item *item, ArenaMemory *memory);
void batches_note_start(Item *item);
// Sends the open batch out without waiting for more items.
void batches_flush(Batches *all);

// Returns an item that the GPU is done with, or NULL. Finish it, and then call batches_leave.
Item *batches_take_done(Batches *all);
void batches_leave(Item *item);
// Returns true once after each time that the budget had no room for another batch. The caller then
// gives back the GPU memory that it keeps for items that go alone.
bool batches_ask_for_memory(Batches *all);
bool batches_are_empty(const Batches *all);
// Returns whether the latest batches have spent more time on the GPU than with the lanes.
bool batches_are_bound_by_gpu(const Batches *all);

// Returns a number that changes whenever a batch becomes done, free or empty. Read it, look for
// work, and then pass it to batches_wait, so that no change is missed.
size_t batches_epoch(const Batches *all);
void batches_wait(Batches *all, size_t epoch);
