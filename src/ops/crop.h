// Cutting a rectangle, a grid of tiles, or each box out of a frame.
#pragma once

#include "ops/box_source.h"

typedef struct {
    BoxSource source;
    const char *rect_text, *each_path;
    Size center, grid;
    int64_t overlap; // -1 until given
    double margin;   // NAN until given

    Area rect;
    double min_visible;
    uint64_t max_pixels;
} CropSettings;

extern const Operation crop_operation;
