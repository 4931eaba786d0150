// What is tried of --rects-out before the first image is touched.
#pragma once

#include "ops/box_source.h"
#include "run/run.h"

// Fails if the boxes could not be written to `path`, or if writing them would lose annotations.
bool check_rects_out(Run *run, const char *path, BoxFormat format, Report *report);
