// Each operation has one table of kernels, filled in three times: plain C, which is the
// specification, AVX2 and CUDA. KERNELS picks the one for an executor.
#pragma once

#include "exec/executor.h"

#define DECLARE_KERNELS(Table, name) extern const Table name##_plain, name##_avx2, name##_gpu

#ifdef HAVE_AVX2
#define CPU_KERNELS(exec, name) ((exec)->backend == BACKEND_AVX2 ? &name##_avx2 : &name##_plain)
#else
#define CPU_KERNELS(exec, name) (&name##_plain)
#endif
#ifdef HAVE_CUDA
#define KERNELS(exec, name) ((exec)->backend == BACKEND_GPU ? &name##_gpu : CPU_KERNELS(exec, name))
#else
#define KERNELS(exec, name) CPU_KERNELS(exec, name)
#endif
