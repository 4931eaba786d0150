// Writing JPEG on the GPU, through nvJPEG. Any thread that has selected the GPU may call these.
#pragma once

#include "exec/executor.h"

// Does the slow first steps ahead of need, once. False if nvJPEG is missing.
bool gpu_jpeg_start_encoder(void);

// `image` is u8 grey or RGB on the device. The caller frees the result, also after a failure.
// Whatever nvJPEG cannot do, also because it is missing, fails as FAILURE_DECLINED.
Bytes gpu_jpeg_encode(Executor *exec, const Image *image, int quality, bool full_chroma);
