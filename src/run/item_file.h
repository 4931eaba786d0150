// One file of an item on its way through the engine: the image, or its label mask.
#pragma once

#include "flow/piece.h"
#include "inputs/reading.h"
#include "run/workspace.h"

typedef struct {
    Input input; // It owns nothing.
    InputOrigin origin;
    bool keeps_field;     // It is a member that goes into a tar.
    Flow own_flow;        // This serves a member that is not in the format that its name says.
    const Piece *leader;  // For a mask, this is the piece of its image.
    Workspace *workspace; // Under --tissue, opening the file makes a thumbnail in this.
    size_t thumbnail_bytes;
    uint64_t epoch;
    FileBuffer buffer;
    Sidecars *sidecars;
    Piece piece;
    Needs needs;
    Allocator host, device;
    CommandList commands;
} ItemFile;

// Reads the file that `input` and `origin` name as far as its headers, and opens its piece under
// `name`. Close the file also after a failure.
bool item_file_open(ItemFile *file, const Flow *flow, ReadOptions options, size_t max_read_bytes,
                    InputName name, StageClock *clock, Report *report);
void item_file_close(ItemFile *file);
// Frees what a closed file keeps for the next one.
void item_file_release(ItemFile *file);

// The file's arenas are taken off the front of `memory`.
void item_file_start(ItemFile *file, ArenaMemory *memory, Sink *sink);
// Returns how much its arenas held.
size_t item_file_close_arenas(ItemFile *file);
