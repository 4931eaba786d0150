// The device of a pipeline, and how it divides its memory.
#pragma once

#include "loader/pipeline.h"

// Settles what "auto" means, selects the GPU for the calling thread, and opens the stream.
bool choose_device(Pipeline *pipeline, Report *report);

// Opens the budget, and gives the queue and the staging memory their limits. Returns how many bytes
// of pixels an image may have and still be held whole.
size_t divide_memory(Pipeline *pipeline);
