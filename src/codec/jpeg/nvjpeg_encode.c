// An encoder holds several times its image in device memory, and a few keep the GPU busy, so the
// callers share a pool of them.
#include <pthread.h>
#include <stdlib.h>

#include "codec/jpeg/encode_gpu.h"
#include "codec/jpeg/nvjpeg_library.h"
#include "gpu/stream.h"

enum {
    ENCODERS = 6,
};

typedef struct {
    nvjpegEncoderState_t state;
    nvjpegEncoderParams_t settings;
    int quality; // what `settings` says, with `sampling`; 0 is nothing
    nvjpegChromaSubsampling_t sampling;
    bool is_busy;
} Encoder;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    Encoder encoders[ENCODERS];
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .returned = PTHREAD_COND_INITIALIZER};

bool gpu_jpeg_start_encoder(void) {
    return nvjpeg_start();
}

// The first idle one, so that a light load sets up few.
static Encoder *borrow(void) {
    pthread_mutex_lock(&pool.lock);
    for (;; pthread_cond_wait(&pool.returned, &pool.lock)) {
        for (Encoder *encoder = pool.encoders; encoder < pool.encoders + ENCODERS; encoder++) {
            if (!encoder->is_busy) {
                encoder->is_busy = true;
                pthread_mutex_unlock(&pool.lock);
                return encoder;
            }
        }
    }
}

static void give_back(Encoder *encoder) {
    pthread_mutex_lock(&pool.lock);
    encoder->is_busy = false;
    pthread_cond_signal(&pool.returned);
    pthread_mutex_unlock(&pool.lock);
}

static bool set_up(Encoder *encoder, int quality, nvjpegChromaSubsampling_t sampling,
                   cudaStream_t stream, Report *report) {
    if (encoder->quality == quality && encoder->sampling == sampling)
        return true;
    bool is_ready =
        (encoder->state ||
         nvjpeg_check(nvjpeg.EncoderStateCreate(nvjpeg.handle, &encoder->state, stream), report)) &&
        (encoder->settings ||
         nvjpeg_check(nvjpeg.EncoderParamsCreate(nvjpeg.handle, &encoder->settings, stream),
                      report)) &&
        nvjpeg_check(nvjpeg.EncoderParamsSetQuality(encoder->settings, quality, stream), report) &&
        nvjpeg_check(nvjpeg.EncoderParamsSetSamplingFactors(encoder->settings, sampling, stream),
                     report);
    encoder->quality = is_ready ? quality : 0;
    encoder->sampling = sampling;
    return is_ready;
}

static bool enqueue(Executor *exec, const Encoder *encoder, const Image *image) {
    nvjpegImage_t source = {{image->data}, {image->pitch}};
    int width = (int)image->shape.width, height = (int)image->shape.height;
    cudaStream_t stream = exec->stream->handle;
    return nvjpeg_check(image->shape.channels == 1
                            ? nvjpeg.EncodeYUV(nvjpeg.handle, encoder->state, encoder->settings,
                                               &source, NVJPEG_CSS_GRAY, width, height, stream)
                            : nvjpeg.EncodeImage(nvjpeg.handle, encoder->state, encoder->settings,
                                                 &source, NVJPEG_INPUT_RGBI, width, height, stream),
                        exec->report);
}

static Bytes fetch(Executor *exec, const Encoder *encoder) {
    cudaStream_t stream = exec->stream->handle;
    size_t size = 0;
    if (!exec_wait(exec) || !nvjpeg_check(nvjpeg.EncodeRetrieveBitstream(
                                              nvjpeg.handle, encoder->state, NULL, &size, stream),
                                          exec->report))
        return (Bytes){0};
    uint8_t *bytes = malloc(size);
    if (bytes)
        nvjpeg_check(
            nvjpeg.EncodeRetrieveBitstream(nvjpeg.handle, encoder->state, bytes, &size, stream),
            exec->report);
    else
        fail_out_of_memory(exec->report);
    return (Bytes){bytes, size};
}

Bytes gpu_jpeg_encode(Executor *exec, const Image *image, int quality, bool full_chroma) {
    Bytes file = {0};
    if (!gpu_jpeg_start_encoder()) {
        nvjpeg_check(NVJPEG_STATUS_NOT_INITIALIZED, exec->report);
        return file;
    }
    nvjpegChromaSubsampling_t sampling = image->shape.channels == 1 ? NVJPEG_CSS_GRAY
                                         : full_chroma              ? NVJPEG_CSS_444
                                                                    : NVJPEG_CSS_420;
    if (!exec_wait(exec))
        return file;
    Encoder *encoder = borrow();
    if (set_up(encoder, quality, sampling, exec->stream->handle, exec->report) &&
        enqueue(exec, encoder, image))
        file = fetch(exec, encoder);
    exec_wait(exec);
    give_back(encoder);
    return file;
}
