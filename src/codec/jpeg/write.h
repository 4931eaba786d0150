#pragma once

#include "codec/codec.h"

void jpeg_write(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                const Image *image, EncodedFile *file);
