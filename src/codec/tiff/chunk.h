// This compresses one tile or strip, which is called a chunk.
#pragma once

#include "codec/tiff/storage.h"

// The "file" is the bytes of one chunk, followed by those of its mask if it has one. JPEG chunks
// are whole JPEG files, with no profile.
void tiff_encode_chunk(Executor *exec, const WriteOptions *options, Roles roles, const Image *image,
                       EncodedFile *file);

// These are views of the two halves of such a file. Without a mask, the second has no parts.
typedef struct {
    EncodedFile samples, mask;
} TiffChunk;

// `shape` and `roles` are those of the image that was encoded.
TiffChunk tiff_split_chunk(const EncodedFile *file, const WriteOptions *options, Shape shape,
                           Roles roles);

// This codec writes each image as one tile of a TIFF. It is no file format, and is not registered.
extern const Codec tiff_tile_codec;
