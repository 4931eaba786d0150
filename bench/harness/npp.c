#include "npp.h"

#ifdef HAVE_NPP
#include <dlfcn.h>
#include <err.h>
#include <nppcore.h>
#include <stdio.h>

#include "gpu/stream.h"

void *npp_function(const char *name) {
    static const char *const parts[] = {"c", "idei", "ig", "ist", "ial", "icc", "itc", "if"};
    static void *libraries[COUNT_OF(parts)];
    static bool is_missing;
    for (size_t i = 0; i < COUNT_OF(parts) && !is_missing; i++) {
        if (!libraries[i]) {
            char file[32];
            snprintf(file, sizeof file, "libnpp%s.so.%d", parts[i], CUDART_VERSION / 1000);
            libraries[i] = dlopen(file, RTLD_LAZY);
        }
        is_missing = !libraries[i];
        void *function = is_missing ? NULL : dlsym(libraries[i], name);
        if (function)
            return function;
        if (is_missing)
            warnx("NPP is not timed: %s", dlerror());
    }
    return NULL;
}

NppStreamContext npp_context(const BenchJob *job) {
    static struct cudaDeviceProp device;
    if (device.multiProcessorCount == 0)
        gpu_check(cudaGetDeviceProperties(&device, 0), "describe itself", job->exec->report);
    return (NppStreamContext){.hStream = job->exec->stream->handle,
                              .nMultiProcessorCount = device.multiProcessorCount,
                              .nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor,
                              .nMaxThreadsPerBlock = device.maxThreadsPerBlock,
                              .nSharedMemPerBlock = device.sharedMemPerBlock,
                              .nCudaDevAttrComputeCapabilityMajor = device.major,
                              .nCudaDevAttrComputeCapabilityMinor = device.minor,
                              .nStreamFlags = cudaStreamNonBlocking};
}

void npp_check(BenchJob *job, const char *name, NppStatus status) {
    job->npp_calls++;
    if (status < NPP_SUCCESS)
        fail(job->exec->report, "%s gave status %d", name, status);
}
#endif
