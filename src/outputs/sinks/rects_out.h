// --rects-out: the boxes of every result that is written, or that --skip-existing finds.
#pragma once

#include "ops/box_source.h"
#include "run/run.h"

typedef struct RectsOut RectsOut;

// NULL on failure, such as a path that cannot be written.
RectsOut *rects_out_open(Run *run, Report *report);
// From any thread, for the input with this index.
void rects_out_add(RectsOut *out, size_t index, const Task *task, const ImageBoxes *boxes,
                   const Outcome *outcome);
bool rects_out_write(RectsOut *out, Report *report);
// Takes NULL too.
void rects_out_close(RectsOut *out);
