// Writes a TIFF file that holds one image in strips.
#pragma once

#include "codec/codec.h"

void tiff_write(Executor *host, const WriteOptions *options, const Metadata *metadata,
                const Image *image, EncodedFile *file);
