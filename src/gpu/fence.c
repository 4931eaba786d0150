// Waiting for all work on a GPU, that of other libraries in the process included.
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "gpu/runtime.h"
#include "gpu/stream.h"

// These are the driver's cuCtxGetCurrent and cuCtxRecordEvent. The second came with CUDA 12.5.
static int (*get_context)(void **context);
static int (*record_context)(void *context, cudaEvent_t event);

static void find_driver_functions(void) {
#ifndef CUDA_EMULATED
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    void *getter = driver ? dlsym(driver, "cuCtxGetCurrent") : NULL;
    void *recorder = getter ? dlsym(driver, "cuCtxRecordEvent") : NULL;
    memcpy(&get_context, &getter, sizeof getter);
    memcpy(&record_context, &recorder, sizeof recorder);
#endif
}

// cudaDeviceSynchronize keeps a CPU busy while it waits, so it serves only older drivers.
bool gpu_wait_for_all(GpuStream *stream, Report *report) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_driver_functions);
    void *context = NULL;
    bool has_event = record_context && get_context(&context) == 0 && context &&
                     record_context(context, stream->drained) == 0;
    return gpu_check(has_event ? cudaEventSynchronize(stream->drained) : cudaDeviceSynchronize(),
                     "finish its work", report);
}
