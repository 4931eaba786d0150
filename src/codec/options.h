// What the user may ask of reading and of writing.
#pragma once

#include "codec/metadata.h"

enum {
    DEFAULT_MAX_PIXELS = 1 << 30,
};

#define DEFAULT_MAX_STREAMED_PIXELS ((uint64_t)1 << 40)

typedef struct {
    uint64_t max_pixels;
    uint64_t max_streamed_pixels; // for a file that is read in strips; 0 if none is
    size_t page;
    NoData nodata; // in place of the file's
    bool prefer_stb;
    bool palette_index;
    bool ignore_orientation;
    bool is_strict;    // damage that leaves the pixels whole is an error too
    bool saves_memory; // even if that takes waiting for the GPU
    bool keep_on_host; // the GPU's decoder is not to be tried
} ReadOptions;

typedef enum {
    TIFF_DEFLATE,
    TIFF_ZSTD,
    TIFF_LZW,
    TIFF_JPEG,
    TIFF_UNCOMPRESSED,
} TiffCompression;

typedef struct {
    TiffCompression tiff_compression;
    bool lossless_webp;
    bool small_png;
    int jpeg_quality;      // also WebP's
    bool jpeg_full_chroma; // 4:4:4 instead of 4:2:0
    bool keep_on_host;     // the GPU's JPEG encoder is not to be tried
} WriteOptions;
