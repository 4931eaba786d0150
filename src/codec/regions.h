// What has to be decoded when only some regions of a source are wanted.
#pragma once

#include "codec/codec.h"

typedef ARRAY_OF(Area) Areas;

typedef struct {
    Areas wanted; // They lie inside the image. If there are none, all of it is wanted.
    Area bounds;  // This is the smallest area that holds them all.
    // Strips have to cover this area. It reaches out to whole cells, or to whole rows from the top
    // on where the file has no cells.
    Area covered;
    size_t decoded_pixels; // This leaves out the cells that no region touches, roughly.
} Regions;

// Fills in the rest from `wanted`. A zeroed plan stands for an image that is decoded whole.
void regions_plan(Regions *regions, Shape image, StripPlan plan, bool needs_whole_rows);

// Sets a flag for each cell of the strip with these rows, in reading order, and returns whether any
// is wanted.
bool regions_mark_cells(const Regions *regions, StripPlan plan, size_t top, size_t bottom,
                        bool *is_wanted);

static inline Area area_around(Area a, Area b) {
    return (Area){a.left < b.left ? a.left : b.left, a.top < b.top ? a.top : b.top,
                  a.right > b.right ? a.right : b.right, a.bottom > b.bottom ? a.bottom : b.bottom};
}

static inline Shape shape_of_area(Shape pixels, Area area) {
    return resized(pixels, (size_t)(area.right - area.left), (size_t)(area.bottom - area.top));
}

// `area` lies inside the image.
static inline Image window_of_area(const Image *image, Area area) {
    Shape shape = shape_of_area(image->shape, area);
    return image_window(image, (size_t)area.left, (size_t)area.top, shape.width, shape.height);
}
