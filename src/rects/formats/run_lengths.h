// COCO's masks: the lengths of runs of 0 and of 1 in turn, down one column after another.
#pragma once

#include "rects/figures.h"
#include "rects/span.h"

typedef ARRAY_OF(int64_t) RunLengths;

// Appends those of the compressed form, but stops after MAX_MASK_RUNS. False if it is not that
// form.
bool unpack_run_lengths(Span text, RunLengths *runs, Report *report);

// Adds a part. False unless the runs fill the size exactly.
bool add_mask(Figures *figures, const RunLengths *runs, int64_t width, int64_t height,
              Report *report);

// Replaces `runs`. The part has whole numbers, as follow_figure leaves it.
bool run_lengths_of(const Figures *figures, const FigurePart *mask, int64_t width, int64_t height,
                    RunLengths *runs, Report *report);
