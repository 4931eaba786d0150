// What each format's writer offers to encode.c. `image` lies in host memory.
#pragma once

#include "codec/encode.h"

void pfm_write(Executor *host, const Image *image, EncodedFile *file);
void pnm_write(Executor *host, const Image *image, EncodedFile *file);
void npy_write(Executor *host, const Image *image, EncodedFile *file);
// BMP, TGA or HDR.
void stb_write(Executor *host, Format format, const Image *image, EncodedFile *file);
