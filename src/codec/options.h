// What the user may ask of reading and of writing.
#pragma once

#include "base/base.h"

enum {
    DEFAULT_MAX_PIXELS = 1 << 30,
};

typedef struct {
    uint64_t max_pixels;
    bool prefer_stb;
    bool palette_index;
    bool ignore_orientation;
    bool is_strict;    // damage that leaves the pixels whole is an error too
    bool saves_memory; // even if that takes waiting for the GPU
    bool keep_on_host; // the GPU's decoder is not to be tried
} ReadOptions;

typedef struct {
    bool small_png;
    int jpeg_quality;
    bool jpeg_full_chroma; // 4:4:4 instead of 4:2:0
    bool keep_on_host;     // the GPU's JPEG encoder is not to be tried
} WriteOptions;
