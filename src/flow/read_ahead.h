// The JPEG 2000 tiles of a slide, decoded on the GPU. A code-block takes one thread milliseconds,
// so a strip has too few of them to fill a GPU. Those of the wanted tiles below it are therefore
// decoded in the same launch, and wait on the GPU as bit-planes until their strip is read.
#pragma once

#include "codec/jpeg2000/stage.h"
#include "codec/regions.h"

typedef struct {
    size_t cell; // Cells are numbered in reading order within the area.
    CellStaging staging;
} QueuedCell;

typedef struct {
    Executor *exec;
    StripPlan plan;
    const Regions *regions;
    Image staged; // The host decodes here the tiles that the GPU declines.
    Jpeg2000Stage stage;
    size_t heap_bytes;
    size_t decoded_count, declined_count;

    Area area;        // This is what the strips cover, or the strip in hand if that is a block.
    size_t next_cell; // The queue has not reached this cell yet.
    QueuedCell *queue;
    size_t queued, painted;
    bool is_uploaded;
    _Atomic bool is_full;
    bool *flags; // This is scratch, with a flag for each cell of so many rows of them.
    size_t flag_rows;

    // These describe the strip in hand.
    StripReader *reader;
    Image strip;
    size_t top, first_cell, end_cell;
    bool *is_declined;
} ReadAhead;

// Takes memory from the executor's arenas. `staged` has the shape of a strip. Close the reader also
// after a failure.
void read_ahead_open(ReadAhead *ahead, Executor *exec, StripPlan plan, const Regions *regions,
                     const Image *staged);
void read_ahead_close(ReadAhead *ahead);

// These are the three calls that tile_decoder.h describes. Strips have to come in order, and the
// GPU must have finished one before the next is staged.
void read_ahead_stage(ReadAhead *ahead, StripReader *reader, size_t top, const Image *strip);
void read_ahead_begin(ReadAhead *ahead);
void read_ahead_end(ReadAhead *ahead);
