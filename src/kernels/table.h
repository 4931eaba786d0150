// Each operation has one table of kernels, filled in three times: plain C, which is the
// specification, AVX2 and CUDA. exec/executor.h picks among them.
#pragma once

#include "image/image.h"

typedef struct Executor Executor;

#define DECLARE_KERNELS(Table, name) extern const Table name##_plain, name##_avx2, name##_gpu
