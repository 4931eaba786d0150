// nvJPEG, loaded on first use so that the tool starts, and runs, without it.
#pragma once

#include <nvjpeg.h>

#include "base/report.h"

#define FOR_EACH_NVJPEG_CALL(X)                                                                    \
    X(CreateEx)                                                                                    \
    X(SetDeviceMemoryPadding)                                                                      \
    X(SetPinnedMemoryPadding)                                                                      \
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
} Nvjpeg;

// Filled in by a start that succeeds.
extern Nvjpeg nvjpeg;

// Once, since a handle is slow to make. It, and all that is made from it, lasts as long as the
// process. False, with one warning, if nvJPEG is missing or does not start.
bool nvjpeg_start(void);

// Fails as FAILURE_DECLINED.
bool nvjpeg_check(nvjpegStatus_t status, Report *report);
