// One input of a run: its file, its piece, its sink and its outcome.
#pragma once

#include "base/file.h"
#include "flow/streamer.h"
#include "outputs/sinks/file_sink.h"
#include "rects/image_boxes.h"
#include "run/workspace.h"

// Zero is ready to be opened. A closed one can be opened again, and reuses the file's memory.
typedef struct Item {
    Run *run;
    size_t index;
    FileBuffer file;
    Outcome outcome;
    Piece piece;
    Flow own_flow;      // the run's with fewer threads, if the item would not fit with all of them
    StreamJob stream;   // without a piece unless it is read in strips
    ImageBoxes carried; // for --rects-out
    FileSink files;
    Needs needs;
    bool has_long_list_turn;
    Allocator host, device;
    CommandList commands;

    struct Item *next;         // in a list of idle items, or of those to be tried again
    struct Batch *batch;       // while it is in one
    double gpu_ms;             // its share of that batch's time
    _Atomic size_t *in_flight; // the count of the lane that put it there
} Item;

// Reads the input with this index as far as its headers. False if there is nothing more to do, but
// it has to be closed all the same.
bool item_open(Item *item, Run *run, size_t index);

// Begins an attempt: counts, and plans the outputs. False if there is nothing more to do.
bool item_plan(Item *item, Workspace *workspace, bool on_gpu);
// The least --max-memory that its needs fit in.
size_t item_peak_bytes(const Item *item);

// Each thread takes memory of its own. If what was counted is more than the budget allows, this
// halves the item's threads, and returns true so that the item is counted again.
bool item_shed_threads(Item *item);
void item_use_all_threads(Item *item);

// `room` is as large as the item needs. If the item is on a GPU, finish it when that is done.
void item_start(Item *item, Room room);
void item_finish(Item *item);

// Whether it is worked on a strip at a time, and so by itself.
bool item_goes_in_strips(const Item *item);
StripObserver item_strip_observer(Item *item);
// What of its file is in memory meanwhile.
size_t item_held_file_bytes(const Item *item);

// The arenas of an item that is worked on in another way.
Arenas item_open_arenas(Item *item, Room room);
void item_close_arenas(Item *item);

// Tells the observer of the outcome.
void item_close(Item *item);
// Frees what a closed item keeps for the next input.
void item_release(Item *item);
