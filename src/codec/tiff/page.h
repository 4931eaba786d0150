// These types describe one page of a TIFF file. A chunk is one of its tiles or strips.
#pragma once

#include <tiffio.h>

#include "codec/codec.h"

typedef enum {
    PIXELS_PLAIN,
    PIXELS_INVERTED, // 0 is white
    PIXELS_PALETTE,
    PIXELS_CMYK,
    PIXELS_RGBA, // any other colour space, which libtiff converts to RGBA
} TiffPixels;

typedef struct {
    TiffPixels pixels;
    size_t bits, samples; // as stored: bits per sample, and samples per pixel
    size_t planes;        // 1, or one for each sample
    bool is_tiled, is_premultiplied;
    bool is_ycbcr_jpeg;
    // Each chunk, joined to the shared tables, is a JPEG file that our own decoders can read.
    bool has_plain_jpegs;
    // Each chunk is a zlib stream of pixels, or of their differences.
    bool has_plain_deflate;
    // A strip is too large to hold, so each row is treated as a chunk.
    bool goes_by_rows;
    size_t compression, predictor; // the values of those tags
    bool swaps_bytes, reverses_bits;
    size_t chunk_width, chunk_height, chunk_pitch;
    // This is the stated height of a tile or strip, which may be more than the image's.
    size_t stored_height;
    // The decoder keeps this much memory while it works on one tile or strip.
    size_t window_bytes;
    // This is how many chunks the file lists. A damaged file may list fewer than it needs.
    size_t listed_chunks;
    Bytes jpeg_tables;
    uint8_t palette[UINT8_MAX + 1][3];
} TiffPage;

static inline bool tiff_rows_are_pixels(const TiffPage *page) {
    return page->pixels == PIXELS_PLAIN && page->planes == 1 && page->bits % 8 == 0 &&
           !page->is_premultiplied;
}

bool tiff_open(Source *source, Report *report);

// Returns the stored bytes of a tile or strip, or no bytes if the file does not hold all of them.
Bytes tiff_chunk_bytes(Bytes file, TIFF *tiff, uint32_t number);

// These return how many of the available `threads` will read chunks, and the memory that those take
// together.
size_t tiff_reading_threads(const Source *source, size_t threads);
size_t tiff_reading_bytes(const Source *source, size_t threads);
