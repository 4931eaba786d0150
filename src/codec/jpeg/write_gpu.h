// These functions build a JPEG file around the scan that the GPU encodes.
#pragma once

#include "codec/codec.h"

bool jpeg_encodes_on_gpu(const WriteOptions *options, Shape shape, Roles roles);

// Encodes `image`. Fails as FAILURE_NO_ROOM if the scan is far larger than a photo's would be.
void jpeg_write_on_gpu(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file);
