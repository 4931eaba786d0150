// What one page of a TIFF file holds. A chunk is one of its tiles or strips.
#pragma once

#include <tiffio.h>

#include "codec/codec.h"

typedef enum {
    PIXELS_PLAIN,
    PIXELS_INVERTED, // 0 is white
    PIXELS_PALETTE,
    PIXELS_CMYK,
    PIXELS_RGBA, // of any other colour space, which libtiff converts
} TiffPixels;

typedef struct {
    TiffPixels pixels;
    size_t bits, samples; // as stored: of a sample, and in a pixel
    size_t planes;        // 1, or one for each sample
    bool is_tiled, is_premultiplied;
    bool is_ycbcr_jpeg;
    bool has_plain_jpegs;   // each chunk, after the shared tables, is a file that our own decoders
                            // read
    bool has_plain_deflate; // each chunk is a zlib stream of pixels, or of their differences
    bool goes_by_rows;      // a strip is too large to hold, so a chunk is one row
    size_t compression, predictor; // the values of those tags
    bool swaps_bytes, reverses_bits;
    size_t chunk_width, chunk_height, chunk_pitch;
    size_t stored_height; // of a tile or strip, as stated, which may be more than the image's
    size_t window_bytes;  // what the decoder of one tile or strip keeps of it
    size_t listed_chunks; // a damaged file lists fewer than it needs
    Bytes jpeg_tables;
    uint8_t palette[UINT8_MAX + 1][3];
} TiffPage;

static inline bool tiff_rows_are_pixels(const TiffPage *page) {
    return page->pixels == PIXELS_PLAIN && page->planes == 1 && page->bits % 8 == 0 &&
           !page->is_premultiplied;
}

bool tiff_open(Source *source, Report *report);

// Gives nothing unless the file holds all of the tile or strip.
Bytes tiff_chunk_bytes(Bytes file, TIFF *tiff, uint32_t number);

// How many threads read chunks, if so many are at hand, and the memory that they take together.
size_t tiff_reading_threads(const Source *source, size_t threads);
size_t tiff_reading_bytes(const Source *source, size_t threads);
