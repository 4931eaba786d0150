// JPEG on the GPU, through nvJPEG. Any thread that has selected the GPU may call these. Whatever
// nvJPEG cannot do, also because it is missing, fails as FAILURE_DECLINED.
#pragma once

#include "exec/executor.h"

// These do the slow first steps ahead of need, once. False if nvJPEG is missing or, for decoding,
// the GPU has no JPEG engines.
bool gpu_jpeg_start_decoder(void);
bool gpu_jpeg_start_encoder(void);

// `image` is u8 grey or RGB on the device, of the file's size, and is filled on return. Calls from
// many threads are decoded together.
void gpu_jpeg_decode(Executor *exec, Bytes file, const Image *image);

// `image` is u8 grey or RGB on the device. The caller frees the result, also after a failure.
Bytes gpu_jpeg_encode(Executor *exec, const Image *image, int quality, bool full_chroma);
