// The CPU back end: what the processor offers, and executors on it.
#pragma once

#include "exec/executor.h"

// Returns BACKEND_AVX2 if the processor has AVX2, FMA, BMI2 and PCLMUL, unless NCVTOOL_SIMD is
// "off".
Backend cpu_best_backend(void);

// Returns how many CPUs this process may use, given its affinity and its container's quota.
size_t cpu_usable_count(void);

Executor cpu_executor(Backend backend, Allocator *allocator, ThreadPool *threads, Report *report);
