// What became of one input of a run. An archive has an outcome too, after those of its images.
#pragma once

#include "base/sequence.h"
#include "flow/piece.h"
#include "rects/image_boxes.h"

typedef struct {
    const char *path;
    const char *mask_path; // It is NULL without --masks.
    Shape shape;
    int level;
    bool existed; // A file had this name before the run.
} Output;

typedef struct {
    // This counts the images of the run's shard. Those in archives have numbers of their own only
    // if the run has listed them, as it does to match them with boxes.
    size_t index;
    Turn turn;
    size_t inputs_left; // About this many come after it.
    const char *input;  // It is NULL if the command made its own.
    const Piece *piece;
    Report report;
    bool skipped, on_gpu;
    size_t peak_bytes;  // This much memory was granted to it.
    size_t arena_bytes; // Its arenas really held this much, or would have, in a dry run.
    StageClock clock;
    ARRAY_OF(Output) outputs;
    const Findings *findings; // It may be NULL.
    ImageBoxes carried_boxes; // These are read for --rects-out.
} Outcome;

// A collector gathers something from every input, and writes or reports it after the last one. Its
// own type starts with this one, and is one block from malloc, which its owner frees.
typedef struct Collector Collector;
struct Collector {
    // Any thread may call this, for an input that has not failed. It may be NULL.
    void (*add)(Collector *collector, const Outcome *outcome);
    void (*finish)(Collector *collector, Report *report);
    void (*release)(Collector *collector); // It may be NULL.
};
