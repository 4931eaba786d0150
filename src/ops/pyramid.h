// Halving a frame again and again: into levels, an atlas, or one image of any size.
#pragma once

#include "ops/operation.h"

typedef enum {
    INTERP_BILINEAR,
    INTERP_TRILINEAR,
} Interpolation;

enum {
    ROUND_DOWN,
    ROUND_UP,
};

typedef struct {
    int64_t levels; // 0 asks for all of them.
    int filter, interpolation, layout, rounding;
    int64_t tile, overlap;
    const char *iiif_base;
    bool viewer;
    bool no_base, srgb, alpha_weighted, mipmap, atlas;
    Size size;
    bool averages;   // An option that only averaging knows was given.
    bool has_filter; // Otherwise the filter is chosen for each input.
} PyramidSettings;

extern const Operation pyramid_operation;
