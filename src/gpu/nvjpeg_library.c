#include "gpu/nvjpeg_library.h"

#include <dlfcn.h>
#include <pthread.h>

#include "core/log.h"

#define QUOTE(number) #number
#define LIBRARY_NAME(major) "libnvjpeg.so." QUOTE(major)

enum {
    // nvJPEG frees a buffer to enlarge it, which stalls the whole GPU, so it grows in big steps.
    PADDING_BYTES = 1 << 20,
};

NvjpegCalls nvjpeg;
static bool is_loaded;

static void load(void) {
    void *library = dlopen(LIBRARY_NAME(NVJPEG_VER_MAJOR), RTLD_LAZY);
    is_loaded = library;
#define FIND_CALL(name) is_loaded = is_loaded && (nvjpeg.name = dlsym(library, "nvjpeg" #name));
    FOR_EACH_NVJPEG_CALL(FIND_CALL)
    if (!is_loaded)
        log_message(
            LOG_WARNING,
            "--fast-jpeg does nothing: %s; install nvJPEG, or add its folder to LD_LIBRARY_PATH",
            dlerror());
}

nvjpegHandle_t nvjpeg_open(nvjpegBackend_t backend) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    nvjpegHandle_t handle = NULL;
    // Without interpolation, subsampled colour is tens of levels away from libjpeg-turbo's.
    unsigned flags = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;
    if (!is_loaded || nvjpeg.CreateEx(backend, NULL, NULL, flags, &handle) != NVJPEG_STATUS_SUCCESS)
        return NULL;
    nvjpeg.SetDeviceMemoryPadding(PADDING_BYTES, handle);
    nvjpeg.SetPinnedMemoryPadding(PADDING_BYTES, handle);
    return handle;
}

bool nvjpeg_check(nvjpegStatus_t status, Report *report) {
    return status == NVJPEG_STATUS_SUCCESS ||
           fail_as(report, FAILURE_DECLINED, "nvJPEG failed with status %d", (int)status);
}
