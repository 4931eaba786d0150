// A build without nvJPEG's header leaves every JPEG to libjpeg-turbo.
#include <pthread.h>

#include "core/log.h"
#include "gpu/jpeg.h"

static void warn(void) {
    log_message(LOG_WARNING, "--fast-jpeg does nothing: this ncvtool was built without nvJPEG");
}

static void decline(Executor *exec) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, warn);
    fail_as(exec->report, FAILURE_DECLINED, "this ncvtool was built without nvJPEG");
}

bool gpu_jpeg_start_decoder(void) {
    return false;
}

bool gpu_jpeg_start_encoder(void) {
    return false;
}

void gpu_jpeg_decode(Executor *exec, Bytes file, const Image *image) {
    (void)file, (void)image;
    decline(exec);
}

Bytes gpu_jpeg_encode(Executor *exec, const Image *image, int quality, bool full_chroma) {
    (void)image, (void)quality, (void)full_chroma;
    decline(exec);
    return (Bytes){0};
}
