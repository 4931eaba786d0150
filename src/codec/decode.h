// Bytes to images.
#pragma once

#include "codec/format.h"
#include "codec/metadata.h"
#include "exec/executor.h"

typedef struct {
    uint64_t max_pixels;
    bool prefer_stb;
    bool palette_index;
    bool ignore_orientation;
    bool keep_on_host; // the GPU's decoder is not to be tried
} ReadOptions;

typedef struct {
    Format format;
    Shape shape;             // as stored
    Orientation orientation; // what makes it upright
    Metadata metadata;
} ImageHeader;

// Recognises the file by content. Allocates nothing for the pixels, and refuses a header that
// promises more than `max_pixels` or than the file could hold.
bool read_header(Bytes file, const ReadOptions *options, ImageHeader *header, Report *report);

// Fills `image`, which `exec`, a CPU executor, allocated with the header's shape.
void decode_image(Executor *exec, Bytes file, const ImageHeader *header, const ReadOptions *options,
                  const Image *image);

// Whether decode_on_gpu is to be tried instead. It may still fail as FAILURE_DECLINED.
bool suits_gpu_decoder(Bytes file, const ImageHeader *header, const ReadOptions *options);
// Fills `image`, which lies on the GPU of `exec`, without pixels in host memory.
void decode_on_gpu(Executor *exec, Bytes file, const Image *image);
