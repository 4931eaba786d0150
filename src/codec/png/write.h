#pragma once

#include "codec/codec.h"

void png_write_images(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                      const Image *images, size_t count, EncodedFile *files);
