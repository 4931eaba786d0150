// These functions decode PNG on the GPU, whole or in strips. Anything unusual fails as
// FAILURE_DECLINED, which leaves the file to the CPU.
#pragma once

#include "codec/codec.h"

bool png_decodes_on_gpu(const Source *source);
void png_decode_on_gpu(Executor *exec, const Source *source, const Image *image);

bool png_streams_on_gpu(const Source *source);
StripReader *png_open_strips_on_gpu(const Source *source, Executor *exec, size_t rows);
