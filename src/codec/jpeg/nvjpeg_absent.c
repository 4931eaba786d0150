// A build without nvJPEG's header leaves the writing of every JPEG to libjpeg-turbo.
#include <pthread.h>

#include "base/log.h"
#include "codec/jpeg/encode_gpu.h"

static void warn(void) {
    log_message(LOG_WARNING, "--fast-jpeg does nothing: this ncvtool was built without nvJPEG");
}

bool gpu_jpeg_start_encoder(void) {
    return false;
}

Bytes gpu_jpeg_encode(Executor *exec, const Image *image, int quality, bool full_chroma) {
    (void)image, (void)quality, (void)full_chroma;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, warn);
    fail_as(exec->report, FAILURE_DECLINED, "this ncvtool was built without nvJPEG");
    return (Bytes){0};
}
