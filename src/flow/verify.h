// --verify compares results with those that plain C gives.
#pragma once

#include "ops/operation.h"

// Fails on the first sample that differs, naming it. Any NaN equals any other.
bool compare_with_reference(const Image *actual, const Result *reference, Report *report);

// Compares `count` results in host memory with those of a reference run.
void compare_results(const Image *results, size_t count, const Task *reference, Report *report);
