// Boxes that were rewritten in place describe the results, and no longer the images that those came
// from. An extended attribute of the box file records those images, so that a second run does not
// move their boxes again. It lapses when the box file is edited, or an image is replaced.
#pragma once

#include "outputs/run_outputs.h"

// A zeroed MovedBoxes watches no file.
typedef struct {
    Names paths; // the box files that the run may rewrite
    ARRAY_OF(struct WatchedFile) files;
    struct WatchedInput *inputs;
} MovedBoxes;

// Fails if `output` would replace boxes that have already been moved away from an input.
bool moved_boxes_open(MovedBoxes *moved, const RunOutputs *run, const char *output, Report *report);
// Notes one result of the input with this index. Only one thread at a time may call it.
void moved_boxes_add(MovedBoxes *moved, size_t input, const ImageBoxes *boxes,
                     const Placement *placement, Shape result, Report *report);
// Marks the files that the run has replaced.
void moved_boxes_mark(const MovedBoxes *moved);
void moved_boxes_release(MovedBoxes *moved);
