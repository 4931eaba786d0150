// Checking --rects-out before the first image is touched.
#pragma once

#include "outputs/run_outputs.h"

// Fails if the boxes could not be written to `path`, or if writing them would lose annotations.
bool check_rects_out(RunOutputs *run, const char *path, BoxFormat format, Report *report);
