// --verify: the plain C kernels as the judge of the others.
#pragma once

#include "flow/chain.h"

// Fails on the first sample that differs, naming it. Any NaN equals any other.
bool compare_with_reference(const Image *actual, const Result *reference, Report *report);

// Compares `count` results in host memory with those of a reference run.
void compare_results(const Image *results, size_t count, const Task *reference, Report *report);

// As chain_result, and fails unless plain C gives the same. It waits for a GPU.
Frame verified_chain_result(Chain chain, Executor *exec, Frame input);
