// A layer is one directory of a TIFF file, which gives some or all of a page's channels. A chunk is
// one of its tiles or strips.
#pragma once

#include <tiffio.h>

#include "codec/tiff/lab.h"

typedef enum {
    PIXELS_PLAIN,
    PIXELS_INVERTED, // 0 is white
    PIXELS_PALETTE,  // Indices are replaced by their colours.
    PIXELS_CMYK,
    PIXELS_LAB,
    PIXELS_RGBA, // any other colour space, which libtiff converts to RGBA
} TiffPixels;

typedef enum {
    LAYER_PICTURE, // It gives all the bands.
    LAYER_CHANNEL, // It is one of a microscope's channels, whose values are measurements.
    LAYER_MASK,
} LayerUse;

typedef struct {
    // The caller of tiff_describe_layer sets this first group.
    Bytes file;
    size_t directory;
    // A large ImageJ stack has one directory. Its other planes lie this far behind the first.
    size_t plane_offset;
    LayerUse use;
    bool keeps_values; // Few bits are not expanded, and white as zero is not inverted.
    NoData nodata;
    // The tiles that a slide leaves out have the options' background. Those of other files hold the
    // no-data value, or 0.
    bool is_of_slide;
    uint8_t background_darkness[3];
    size_t first_channel; // This is where its channels go among those of the page.
    // A mask with this flag only clears pixels, since an earlier layer has filled its channel.
    bool only_clears;

    Shape shape;
    Roles roles;
    unsigned maxval;
    TiffPixels pixels;
    SampleType unpacked_type; // This is the narrowest type that holds a stored sample.
    size_t bits, samples;     // as stored: bits per sample, and samples per pixel
    size_t planes;            // 1, or one for each sample
    bool is_tiled, is_premultiplied;
    bool is_ycbcr_jpeg, is_ycbcr_jpeg2000;
    // These are 0 unless the tags say RGB of JPEG data that is YCbCr, with this subsampling.
    uint16_t true_subsampling[2];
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
    size_t description_bytes; // libtiff keeps a copy of the description, which may be long.
    // This is how many chunks the file lists. A damaged file may list fewer than it needs.
    size_t listed_chunks;
    Bytes jpeg_tables;
    Bytes palette; // It has three bytes for each colour, and lives as long as the source.
    const ColourConversion *colour; // This is set for CMYK with a profile.
    const LabCoding *lab;
} TiffLayer;

// Returns whether the samples that a chunk holds are those of the layer's shape, once unpacked.
static inline bool tiff_samples_are_final(const TiffLayer *layer) {
    return layer->pixels == PIXELS_PLAIN && !layer->is_premultiplied &&
           (layer->keeps_values ? !layer->roles.alpha || layer->bits % 8 == 0 : layer->bits >= 8);
}

static inline bool tiff_rows_are_pixels(const TiffLayer *layer) {
    return tiff_samples_are_final(layer) && layer->planes == 1 &&
           layer->bits == 8 * sample_bytes(layer->shape.type);
}

static inline bool tiff_is_on_glass(const TiffLayer *layer) {
    return layer->is_of_slide && !layer->nodata.is_set && layer->samples == 3 && layer->bits == 8;
}

// A page is a list of layers: its picture or its channels, and then any mask.
typedef struct {
    TiffLayer first;
    TiffLayer *others;
    size_t layer_count;
    size_t kept_bytes; // The source's memory holds this much for the page.
} TiffPage;

static inline const TiffLayer *tiff_layer(const TiffPage *page, size_t index) {
    return index ? &page->others[index - 1] : &page->first;
}
