// GDAL keeps a JPEG's mask after its end marker, where other programs do not look. The mask is a
// zlib stream of one bit a pixel, and the size of the picture follows it in four bytes.
#pragma once

#include "codec/codec.h"

// Writes the bands of `image` as the picture, and its last channel as the mask.
void jpeg_write_with_mask(Executor *host, const WriteOptions *options, const Metadata *metadata,
                          const Image *image, EncodedFile *file);
void jpeg_follow_edit(const EncodedFile *file, Roles roles, const FileEdit *edit);

// Returns the mask's stream, which is empty if the file has none.
Bytes jpeg_find_mask(Bytes file);
// The last channel of `image` gets the mask.
void jpeg_decode_with_mask(Executor *host, const Source *source, const Image *image);
