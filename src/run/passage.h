// One input's way from its file to its outputs.
#pragma once

#include "run/run.h"
#include "run/workspace.h"

// `inputs_left` counts those that no lane has begun.
void process_input(Run *run, Workspace *workspace, const Input *input, size_t inputs_left,
                   Outcome *outcome);
