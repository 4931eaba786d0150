// A piece too large to hold, whose chain has a step that gathers strips. Each result of that step
// is a part, which goes down the rest of the chain and into the sink as soon as its rows are there.
#pragma once

#include "flow/strips.h"

typedef struct {
    const Piece *piece; // counted as a whole, which has listed its results
    StripObserver observer;
    Needs part;   // the most that one takes
    size_t parts; // that have results
} StreamJob;

// Fills in the rest of the job.
Needs streamer_count(StreamJob *job, bool on_gpu);
// Puts every result into `sink`, and leaves it open.
void streamer_run(const StreamJob *job, Arenas arenas, Sink *sink);
