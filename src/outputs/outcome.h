// What became of each input of a run.
#pragma once

#include "flow/stage.h"
#include "ops/operation.h"

typedef struct {
    char *path;
    Shape shape;
    int level;
    bool existed; // A file had this name before the run.
} Output;

typedef struct {
    const char *input; // NULL if the command made its own
    Report report;
    bool skipped, on_gpu;
    size_t peak_bytes;
    StageClock clock;
    ARRAY_OF(Output) outputs;
    size_t tile_count;        // 0 unless the result is tiles
    const Findings *findings; // may be NULL
    AtlasPlaces places;       // the task's
} Outcome;

typedef struct {
    void *context;
    void (*begin)(void *context, size_t input_count);
    // Once for each input, from any thread and in any order.
    void (*finish)(void *context, size_t index, const Outcome *outcome);
    // Within an input that takes long.
    void (*advance)(void *context, double share);
} Observer;
