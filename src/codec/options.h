// What the user may ask of reading and of writing.
#pragma once

#include "codec/metadata.h"

enum {
    DEFAULT_MAX_PIXELS = 1 << 30,
};

#define DEFAULT_MAX_STREAMED_PIXELS ((uint64_t)1 << 40)
// Pixel sizes that differ by no more than this share count as the same.
#define MPP_TOLERANCE 0.02

typedef enum {
    PAGE_ONLY,       // A file of several true pages is an error, and an animation earns a warning.
    PAGE_FIRST,      // The first true page is read without a word about the others.
    PAGE_AS_GIVEN,   // `page` is that of --page N, which counts a plain TIFF's directories.
    PAGE_NUMBERED,   // `page` counts true pages alone, for --page all.
    PAGE_OTHER_PART, // `page` counts the images that PAGE_FIRST leaves unread, for `info --check`.
} PageChoice;

typedef enum {
    LAST_BAND_AS_STATED,
    LAST_BAND_ALPHA,
    LAST_BAND_DATA,
    LAST_BAND_ALPHA_IF_UNSTATED, // The file's own word holds, but an NPY file has none.
} LastBand;

// These are the files beside an input that describe it, as codec/geo defines them.
typedef struct Sidecars Sidecars;

typedef struct {
    uint64_t max_pixels;
    // This is the limit for a file that is read in strips. It is 0 if the run reads none that way.
    uint64_t max_streamed_pixels;
    // This is the input's path, or NULL. A reader that has to open the file itself needs it.
    const char *path;
    size_t level;          // This stored level is read. Level 0 is the full picture.
    double input_mpp;      // Unless it is 0, this stands in for a missing pixel size, in microns.
    bool needs_pixel_size; // It is an error if there is none.
    // Where a slide has no tile, its red, green and blue are 255 less these.
    uint8_t background_darkness[3];
    PageChoice page_choice;
    size_t page;
    bool is_in_archive;     // --page all cannot be advised.
    const void *page_index; // This is a copy of what an earlier source of this file gave, or NULL.
    const Sidecars *sidecars; // It may be NULL.
    bool is_placed_by_sidecar;
    bool wants_only_pixels; // No result will hold a place, so no folder is searched for one.
    Bytes mask_file; // This is a TIFF that GDAL has written beside the input as its mask, or empty.
    LastBand last_band;
    bool is_categorical;
    bool converts_to_srgb;
    bool drops_profile; // The samples stay as they are, unless they are converted to sRGB.
    // If this is not 0, an image whose ICC profile is larger than this is converted to sRGB.
    size_t max_profile_bytes;
    NoData nodata; // If it is set, it replaces the file's own.
    bool prefer_stb;
    bool needs_openslide;    // It is an Aperio slide, and the level that is read has holes.
    bool palette_index;      // A palette image gives its indices, and not its colours.
    size_t min_palette_size; // A shorter palette gets more colours, so that padding can use them.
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

// The options that only some formats heed. A set of them has these bits.
typedef enum {
    WRITE_QUALITY = 1,
    WRITE_SUBSAMPLING = 2,
    WRITE_EFFORT = 4,
    WRITE_TIFF_COMPRESSION = 8,
    WRITE_LOSSLESS = 16,
} WriteOption;

typedef struct {
    TiffCompression tiff_compression;
    bool lossless_webp;
    bool compresses_harder;
    int jpeg_quality;                           // It applies to WebP too.
    bool has_chosen_quality, has_chosen_chroma; // The user gave these, so no input overrules them.
    bool is_named_ome;     // A TIFF is written as an OME-TIFF, since its name says that it is one.
    bool jpeg_full_chroma; // This chooses 4:4:4 instead of 4:2:0.
} WriteOptions;
