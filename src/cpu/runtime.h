// The CPU back end: what the processor offers, and executors on it.
#pragma once

#include "exec/executor.h"

// AVX2 where the processor has it with FMA, BMI2 and PCLMUL, unless NCVTOOL_SIMD is "off".
Backend cpu_best_backend(void);

// The CPUs that this process may use, by its affinity and its container's quota.
size_t cpu_usable_count(void);

Executor cpu_executor(Backend backend, Allocator *allocator, ThreadPool *threads, Report *report);
