// One input of a run, with its files, its sink and its outcome.
#pragma once

#include "outputs/sinks/input_sink.h"
#include "run/feed.h"
#include "run/item_file.h"
#include "run/run.h"

// An input's label mask has a report of its own, so that its messages can name it.
typedef struct {
    ItemFile file;
    Report report;
} ItemMask;

// Zero is ready to be opened. A closed one can be opened again, and reuses the files' memory.
typedef struct Item {
    Run *run;
    Ticket ticket;
    ItemFile image;
    ItemMask *mask;     // It is NULL without --masks.
    Sample *companions; // It is NULL unless files beside the input go into a tar with it.
    Outcome outcome;
    InputSink sink;
    Needs needs; // These are those of the image, the mask and the sink together.
    bool has_long_list_turn;
    bool is_planned; // item_plan has run for the next attempt already.

    struct Item *next;         // It is in a list of idle items, or of those to be tried again.
    struct Batch *batch;       // This is set while it is in one.
    double gpu_ms;             // This is its share of that batch's time.
    _Atomic size_t *in_flight; // The lane that put it there counts its items in this.
} Item;

// Reads the ticket's input as far as its headers. Returns false if there is nothing more to
// do. The item has to be closed either way.
bool item_open(Item *item, Run *run, const Ticket *ticket, Workspace *workspace);

// For `info --check`, this decodes the file's other images on the CPU, before the input itself.
// Returns false if one is damaged.
bool item_check_other_parts(Item *item, Workspace *workspace);

// Begins an attempt, by counting and by planning the outputs. Returns false if there is nothing
// more to do.
bool item_plan(Item *item, Workspace *workspace, bool on_gpu);
// `memory` is as large as the item needs. If it is on a GPU, finish the item when that is done.
void item_start(Item *item, ArenaMemory memory);
void item_finish(Item *item);

// Call this after an attempt on the GPU. It returns true if the item is to be planned and tried
// again, on whichever device is then chosen.
bool item_prepare_retry(Item *item);
// Each of these plans and works until the item has succeeded or failed for good. The first falls
// back on the second where the request allows.
void item_run_alone_on_gpu(Item *item, Workspace *workspace);
void item_run_on_cpu(Item *item, Workspace *workspace);

static inline bool item_is_streamed(const Item *item) {
    return item->image.piece.is_streamed || (item->mask && item->mask->file.piece.is_streamed);
}

// Returns how much memory the buffers of the item's files hold.
static inline size_t item_buffer_bytes(const Item *item) {
    return item->image.buffer.capacity + (item->mask ? item->mask->file.buffer.capacity : 0);
}

// Tells the run's outputs and its observer of the outcome, and returns the ticket.
void item_close(Item *item);
// These free what a closed item keeps for the next input: the largest part, and all of it.
void item_release_buffers(Item *item);
void item_release(Item *item);
