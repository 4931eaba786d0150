// The files that have an image's stem, such as its caption and its class. They go into a tar with
// it, as the other members of a sample do.
#pragma once

#include "archive/sample.h"
#include "commands/job.h"
#include "flow/input.h"

// Sets the `companion_kinds` of each input that is a file.
bool note_companions(const Job *job, InputList *inputs, Report *report);
// Returns a sample whose first member stands for the image. Returns NULL if the input can have no
// companions, and on failure.
Sample *read_companions(const Job *job, const Input *input, Report *report);
