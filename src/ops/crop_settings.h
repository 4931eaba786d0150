// What a crop is asked to cut.
#pragma once

#include "ops/box_source.h"
#include "ops/extend.h"
#include "ops/random_area.h"
#include "ops/resize.h"

// What becomes of a part of a fixed size that does not fit into the image.
typedef enum {
    EDGE_NOT_GIVEN = -1,
    EDGE_SHIFT, // It moves back inside, and is clipped if it is larger than the image.
    EDGE_DROP,
    EDGE_PAD, // It is clipped here, and a second step extends it.
} Edge;

typedef struct {
    BoxSource source;
    const char *rect_text, *each_path, *shares_text, *aspects_text;
    Size center, grid, random;
    int64_t overlap; // -1 until given
    double margin;   // NAN until given
    Edge edge;
    double mpp, tissue; // Each is NAN until the options are checked, and then 0 unless given.

    Area rect;
    Size step; // The corners of a grid's tiles lie this far apart.
    Interval shares, aspects;
    Chance chance;
    bool rounds_as_torchvision;
    ResizeSettings resampling;
    ExtendSettings extension;
    double min_visible;
    uint64_t max_pixels;
} CropSettings;

// Returns the size that --center, --grid or --random gives, which is zero for the other crops.
static inline Size fixed_crop_size(const CropSettings *settings) {
    return settings->center.width ? settings->center
           : settings->grid.width ? settings->grid
                                  : settings->random;
}
