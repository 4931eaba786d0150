#include "gpu/nvjpeg_library.h"

#include <dlfcn.h>
#include <pthread.h>

#include "core/log.h"
#include "gpu/runtime.h"

#define QUOTE(number) #number
#define LIBRARY_NAME(major) "libnvjpeg.so." QUOTE(major)

enum {
    // nvJPEG frees a buffer to enlarge it, which stalls the whole GPU, so it grows in big steps.
    PADDING_BYTES = 1 << 20,
};

Nvjpeg nvjpeg;
static bool is_started;

static bool load(void) {
    void *library = dlopen(LIBRARY_NAME(NVJPEG_VER_MAJOR), RTLD_LAZY);
    bool is_loaded = library;
#define FIND_CALL(name) is_loaded = is_loaded && (nvjpeg.name = dlsym(library, "nvjpeg" #name));
    FOR_EACH_NVJPEG_CALL(FIND_CALL)
    return is_loaded;
}

static bool open_handle(nvjpegBackend_t backend) {
    // Without interpolation, subsampled colour is tens of levels away from libjpeg-turbo's.
    unsigned flags = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;
    return nvjpeg.CreateEx(backend, NULL, NULL, flags, &nvjpeg.handle) == NVJPEG_STATUS_SUCCESS;
}

static void start(void) {
    if (!load()) {
        log_message(
            LOG_WARNING,
            "--fast-jpeg does nothing: %s; install nvJPEG, or add its folder to LD_LIBRARY_PATH",
            dlerror());
        return;
    }
    bool has_hardware = open_handle(NVJPEG_BACKEND_HARDWARE);
    unsigned units = 0, cores_each = 0;
    if (has_hardware)
        nvjpeg.GetHardwareDecoderInfo(nvjpeg.handle, &units, &cores_each);
    nvjpeg.engines = (size_t)units * cores_each;
    is_started = has_hardware || open_handle(NVJPEG_BACKEND_DEFAULT);
    for (size_t i = 0; i < COUNT_OF(nvjpeg.streams) && is_started; i++) {
        nvjpeg.streams[i] = gpu_stream_open(true, &(Report){0});
        is_started = nvjpeg.streams[i];
    }
    if (!is_started) {
        log_message(LOG_WARNING, "--fast-jpeg does nothing: nvJPEG does not start on this GPU");
        return;
    }
    nvjpeg.SetDeviceMemoryPadding(PADDING_BYTES, nvjpeg.handle);
    nvjpeg.SetPinnedMemoryPadding(PADDING_BYTES, nvjpeg.handle);
}

bool nvjpeg_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return is_started;
}

bool nvjpeg_check(nvjpegStatus_t status, Report *report) {
    return status == NVJPEG_STATUS_SUCCESS ||
           fail_as(report, FAILURE_DECLINED, "nvJPEG failed with status %d", (int)status);
}
