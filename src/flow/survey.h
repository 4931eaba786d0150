// A step such as `convert --normalize` has to see all of a streamed input before it takes a strip.
#pragma once

#include "base/file.h"
#include "flow/part.h"

// Reads the input on the CPU, as often as its first `step_count` steps want to survey it. Returns
// the memory that this takes.
size_t survey_strips(const Part *whole, const FileBuffer *file, size_t step_count,
                     bool is_counting);
