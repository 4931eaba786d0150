// What the user may ask of reading and of writing.
#pragma once

#include "codec/metadata.h"

enum {
    DEFAULT_MAX_PIXELS = 1 << 30,
};

#define DEFAULT_MAX_STREAMED_PIXELS ((uint64_t)1 << 40)

typedef struct {
    uint64_t max_pixels;
    // This is the limit for a file that is read in strips. It is 0 if the run reads none that way.
    uint64_t max_streamed_pixels;
    size_t page;
    NoData nodata; // If it is set, it replaces the file's own.
    bool prefer_stb;
    bool palette_index;
    bool ignore_orientation;
    bool is_strict;    // Damage that leaves the pixels whole is an error too.
    bool saves_memory; // Pinned memory is reused, even though that means waiting for the GPU.
    bool keep_on_host; // The GPU's decoder is not to be tried.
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
    bool compresses_harder;
    int jpeg_quality;      // It applies to WebP too.
    bool jpeg_full_chroma; // This chooses 4:4:4 instead of 4:2:0.
} WriteOptions;
