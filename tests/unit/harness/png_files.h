// Seeded PNG files of every kind, from several compressors.
#pragma once

#include "image/image.h"

typedef enum {
    BY_ZLIB,
    BY_ZLIB_WITH_FLUSHES,
    BY_LIBDEFLATE,
    BY_ISAL,
    BY_ZOPFLI,
    BY_STB,
    COMPRESSORS,
} Compressor;

typedef enum {
    RESIDUALS_SKEWED, // as a photograph's
    RESIDUALS_NOISE,
    RESIDUALS_RUNS,
    RESIDUALS_ECHOES,  // of earlier bytes, at any distance
    RESIDUALS_DEFLATE, // themselves a deflate stream
    RESIDUAL_KINDS,
} Residuals;

typedef struct {
    size_t width, height;
    size_t format; // any number; it picks colour type, depth and transparency
    Residuals residuals;
    Compressor compressor;
    bool is_damaged; // in its compressed pixels, with both checksums mended where they can be
} PngRecipe;

// The file is from malloc.
Bytes cook_png(PngRecipe recipe, uint64_t seed);

// False also if libpng refuses the file.
bool equals_libpng(Bytes file, const Image *pixels);
