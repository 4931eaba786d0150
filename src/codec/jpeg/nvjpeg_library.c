#include "codec/jpeg/nvjpeg_library.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/log.h"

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

static void start(void) {
    if (!load()) {
        log_message(
            LOG_WARNING,
            "--fast-jpeg does nothing: %s; install nvJPEG, or add its folder to LD_LIBRARY_PATH",
            dlerror());
        return;
    }
    is_started = nvjpeg.CreateEx(NVJPEG_BACKEND_DEFAULT, NULL, NULL, NVJPEG_FLAGS_DEFAULT,
                                 &nvjpeg.handle) == NVJPEG_STATUS_SUCCESS;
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
