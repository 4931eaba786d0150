// The way of a run's label masks: the steps that move pixels, made to keep every class.
#pragma once

#include "commands/job.h"
#include "ops/resize.h"

// A zeroed MaskFlow may be closed.
typedef struct {
    Flow flow;
    ReadOptions read;
    Step steps[MAX_STEPS];
    ResizeSettings to_level;
    void *own_settings[MAX_STEPS];
} MaskFlow;

ReadOptions mask_read_options(const Job *job);

// `images` is the flow that the masks follow.
bool mask_flow_open(MaskFlow *masks, const Job *job, const Flow *images, Report *report);
void mask_flow_close(MaskFlow *masks);
