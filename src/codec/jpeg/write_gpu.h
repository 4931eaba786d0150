// A JPEG file around the scan that the GPU codes.
#pragma once

#include "codec/codec.h"

bool jpeg_encodes_on_gpu(const WriteOptions *options, Shape shape);

// A scan far larger than a photo's fails as FAILURE_DECLINED.
void jpeg_write_on_gpu(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file);
