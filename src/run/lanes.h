// The pipeline. Each lane is a thread that takes one image at a time through every stage, so the
// stages of different images overlap, and an image's bytes stay in one CPU's cache.
#pragma once

#include "run/run.h"

void run_lanes(Run *run);
