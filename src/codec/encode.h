// Images to bytes.
#pragma once

#include "codec/format.h"
#include "codec/metadata.h"
#include "exec/executor.h"

typedef struct {
    bool small_png;
    int jpeg_quality;
    bool jpeg_full_chroma; // 4:4:4 instead of 4:2:0
    bool fast_jpeg;        // nvJPEG may encode images that lie on a GPU
} WriteOptions;

// The file is its pieces in order. They lie in the host's arena, or in `heap`.
typedef struct {
    const Bytes *pieces;
    size_t piece_count;
    void *heap; // for the caller to free, also after a failure
} EncodedFile;

// Encodes `count` images of one type and channel count, which `format` can hold, into `files`,
// which start zeroed. They are encoded where they lie if that device can, else brought down first.
void encode_images(Executor *exec, Format format, const WriteOptions *options,
                   const Metadata *metadata, const Image *images, size_t count, EncodedFile *files);
