// nvJPEG, loaded on first use so that the tool starts, and runs, without it.
#pragma once

#include <nvjpeg.h>

#include "exec/executor.h"

// Together as many as CUDA's queues to the GPU.
enum {
    NVJPEG_DECODERS = 2, // one prepares its batch while the engines work on the other's
    NVJPEG_ENCODERS = 6,
};

#define FOR_EACH_NVJPEG_CALL(X)                                                                    \
    X(CreateEx)                                                                                    \
    X(SetDeviceMemoryPadding)                                                                      \
    X(SetPinnedMemoryPadding)                                                                      \
    X(GetHardwareDecoderInfo)                                                                      \
    X(JpegStateCreate)                                                                             \
    X(DecodeBatchedInitialize)                                                                     \
    X(DecodeBatched)                                                                               \
    X(EncoderStateCreate)                                                                          \
    X(EncoderParamsCreate)                                                                         \
    X(EncoderParamsSetQuality)                                                                     \
    X(EncoderParamsSetSamplingFactors)                                                             \
    X(EncodeImage)                                                                                 \
    X(EncodeYUV)                                                                                   \
    X(EncodeRetrieveBitstream)

typedef struct {
#define DECLARE_CALL(name) __typeof__(nvjpeg##name) *name; // NOLINT(bugprone-macro-parentheses)
    FOR_EACH_NVJPEG_CALL(DECLARE_CALL)
#undef DECLARE_CALL
    nvjpegHandle_t handle;
    size_t engines; // how many images the hardware decodes at once; 0 without any
    // CUDA deals streams to its queues in turn, and one that waits for the engines holds up its
    // whole queue. These are made in a row, so that no decoder or encoder stands behind another.
    GpuStream *streams[NVJPEG_DECODERS + NVJPEG_ENCODERS];
} Nvjpeg;

// Filled in by a start that succeeds.
extern Nvjpeg nvjpeg;

// Once, since a handle takes a quarter of a second to make. It, and all that is made from it, lasts
// as long as the process. False, with one warning, if nvJPEG is missing or does not start.
bool nvjpeg_start(void);

// Fails as FAILURE_DECLINED.
bool nvjpeg_check(nvjpegStatus_t status, Report *report);

static inline nvjpegImage_t nvjpeg_view(const Image *image) {
    return (nvjpegImage_t){{image->data}, {image->pitch}};
}

static inline Executor on_nvjpeg_stream(const Executor *exec, size_t index) {
    Executor moved = *exec;
    moved.stream = nvjpeg.streams[index];
    return moved;
}
