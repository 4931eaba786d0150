// These functions write JPEG through libjpeg-turbo, and our own encoders share some of them. The
// caller frees a returned file, even after a failure.
#pragma once

#include "codec/codec.h"

// If the image is grey with alpha, `grey_row` must have room for one row of grey. Otherwise it is
// NULL.
Bytes jpeg_encode_with_libjpeg(const WriteOptions *options, const Image *image, uint8_t *grey_row,
                               Report *report);
// Returns `file` with its density set and the colour profile inserted. `file` need only hold the
// headers.
Bytes jpeg_with_metadata(Bytes file, const Metadata *metadata, Shape shape, Report *report);
// Returns an upper estimate of the file's size for an image of noise. No ordinary picture takes
// more, though a crafted one could.
size_t jpeg_size_of_noise(const WriteOptions *options, Shape shape);
void jpeg_warn_of_transparency(Report *report);
