#pragma once

#include "codec/encode.h"

// As encode_images, for u8 and u16 images.
void png_write_images(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                      const Image *images, size_t count, EncodedFile *files);
