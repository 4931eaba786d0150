// --verify: the plain C kernels as the judge of the others.
#pragma once

#include "run/job.h"

// Fails on the first sample that differs, naming it. Any NaN equals any other.
bool compare_with_reference(const Image *actual, const Result *reference, Report *report);

// Applies the command to `input` on `reference`, and compares that with the results of `task`.
void verify_task(const Job *job, const Task *task, Executor *reference, Image input);
