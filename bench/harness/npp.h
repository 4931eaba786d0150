// NPP, loaded on demand so that the benchmarks also run where it is not installed.
#pragma once

#include "bench.h"

#ifdef HAVE_NPP
#include <nppi.h>

#define IF_NPP(step) step

// NPP_CALL(job, nppiSet_8u_C1R, 7, NPP_IMAGE(image), npp_size(image)) adds _Ctx and the stream.
#define NPP_CALL(job, name, ...) NPP_CALL_AS_IS(job, name##_Ctx, __VA_ARGS__, npp_context(job))
// For functions that take no stream.
#define NPP_CALL_AS_IS(job, name, ...)                                                             \
    do {                                                                                           \
        __typeof__(name) *function = exec_is_live((job)->exec) ? npp_function(#name) : NULL;       \
        if (function)                                                                              \
            npp_check(job, #name, function(__VA_ARGS__));                                          \
    } while (0)

#define NPP_IMAGE(image) (void *)(image).data, (int)(image).pitch

static inline NppiSize npp_size(Image image) {
    return (NppiSize){(int)image.shape.width, (int)image.shape.height};
}

void *npp_function(const char *name);
NppStreamContext npp_context(const BenchJob *job);
void npp_check(BenchJob *job, const char *name, NppStatus status);
#else
#define IF_NPP(step) NULL
#endif
