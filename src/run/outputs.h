// The files that the results of one input become.
#pragma once

#include "run/run.h"
#include "run/store.h"

// Lists the task's results in the outcome, and what stands at their paths in `occupants`. Marks the
// outcome skipped under --skip-existing or for an alias, and fails where an output may not be
// written.
bool plan_outputs(Run *run, const Input *input, const Task *task, Format format, Outcome *outcome,
                  Occupant occupants[MAX_RESULTS]);

void forget_outputs(Outcome *outcome);
