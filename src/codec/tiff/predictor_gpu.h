#pragma once

#include "exec/executor.h"

// Fills `target` from the top left of `stored`, whose samples are each the difference from the
// pixel before.
void gpu_undo_predictor(Executor *exec, const Image *stored, const Image *target);
