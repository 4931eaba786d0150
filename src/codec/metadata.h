// Metadata is what a file says about its pixels. It is passed on to the outputs.
#pragma once

#include "base/base.h"

// A zeroed struct means no profile. The members point into the input file, whose bytes outlive the
// outputs.
typedef struct {
    Bytes png_iccp, png_srgb, png_gama, png_chrm, png_cicp; // chunk payloads
    Bytes jpeg_with_icc; // the headers of a JPEG that carries ICC segments
    size_t icc_bytes;    // the size of the profile in those segments, or in `plain_icc`
    Bytes plain_icc;     // uncompressed, as TIFF and WebP store it
    // A profile for grey pixels cannot be used for colour pixels, nor the reverse.
    bool is_grey;
} ColourProfile;

// An image has a palette only when its samples are indices into it.
typedef struct {
    Bytes colours, alphas; // PNG's PLTE and tRNS payloads
} Palette;

// The no-data value is the sample value that means "no measurement".
typedef struct {
    bool is_set;
    double value; // may be NaN
} NoData;

// This refers to the directory of a GeoTIFF, whose tags say where on Earth the pixels lie. A zeroed
// struct means that there is none.
typedef struct {
    Bytes file;
    size_t directory;
} Georeference;

typedef struct {
    ColourProfile profile;
    Palette palette;
    NoData nodata;
    Georeference georeference;
    // The samples still have the values that they had in the file that `place` refers to.
    bool has_same_values;
    // This is the sample value of white, or 0 if white is the type's greatest value.
    unsigned maxval;
    // The last of 2 or 4 channels is not alpha, but another band such as infrared.
    bool has_extra_band;
} Metadata;
