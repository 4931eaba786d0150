// COCO's masks: the lengths of runs of 0 and of 1 in turn, down one column after another.
#pragma once

#include <stdio.h>

#include "rects/figures.h"
#include "rects/span.h"

typedef ARRAY_OF(int64_t) RunLengths;

// Appends the runs from COCO's compressed text, stopping once there are more than MAX_MASK_RUNS.
// Returns false if the text is invalid.
bool unpack_run_lengths(Span text, RunLengths *runs, Report *report);

// Writes COCO's compressed text as the inside of a JSON string.
void put_packed_run_lengths(const RunLengths *runs, FILE *out);

// Adds the mask as a part of a figure. Returns false unless the runs cover exactly `width` by
// `height` pixels.
bool add_mask(Figures *figures, const RunLengths *runs, int64_t width, int64_t height,
              Report *report);

// Replaces `runs` with those of all the figure's masks together. Their coordinates must be whole
// numbers, as follow_figure leaves them.
bool run_lengths_of(const Figures *figures, uint32_t figure, int64_t width, int64_t height,
                    RunLengths *runs, Report *report);
