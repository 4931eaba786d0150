// What a file says about its pixels, to be passed on to the outputs.
#pragma once

#include "base/base.h"

// Zero is no profile. It points into the input file, whose bytes outlive the outputs.
typedef struct {
    Bytes png_iccp, png_srgb, png_gama, png_chrm, png_cicp; // chunk payloads
    Bytes jpeg_with_icc; // the headers of a JPEG that carries ICC segments
    size_t icc_bytes;    // the size of the profile in those segments
    bool is_grey;        // a profile for grey does not describe colour, nor the reverse
} ColourProfile;

// Present when the samples are indices into it.
typedef struct {
    Bytes colours, alphas; // PNG's PLTE and tRNS payloads
} Palette;

typedef struct {
    ColourProfile profile;
    Palette palette;
    unsigned maxval; // the sample that is white, if that is not the greatest of the type; else 0
} Metadata;
