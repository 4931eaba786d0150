// JPEG through libjpeg-turbo, and what our own encoders share with that. Files are from malloc,
// also after a failure.
#pragma once

#include "codec/codec.h"

// `grey_row` is room for a row of grey, where the image is grey with alpha.
Bytes jpeg_encode_with_libjpeg(const WriteOptions *options, const Image *image, uint8_t *grey_row,
                               Report *report);
// `file` may end after its headers.
Bytes jpeg_with_profile(Bytes file, const Metadata *metadata, Shape shape, Report *report);
// No picture takes more, though one made for the purpose could.
size_t jpeg_size_of_noise(const WriteOptions *options, Shape shape);
void jpeg_warn_of_transparency(Report *report);
