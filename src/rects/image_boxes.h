// The boxes of one input, and what becomes of them in its results.
#pragma once

#include "rects/catalogue.h"
#include "rects/placement.h"

// Zero is closed. It may not move once it is open.
typedef struct {
    BoxList own; // if the image has a file to itself
    const BoxList *list;
    Boxes boxes; // in the input's pixels; `entry` is each one's place here
    // Where they are many: their places from top to bottom.
    uint32_t *by_top;
    double tallest;
} ImageBoxes;

// Leaves out those that score below `min_score`, which may be NAN.
bool image_boxes_open(ImageBoxes *image, const Catalogue *catalogue, const char *path, Shape shape,
                      double min_score, Report *report);
void image_boxes_close(ImageBoxes *image);

// Appends those of which the result shows at least `min_visible`, clipped, in their order.
bool follow_boxes(const ImageBoxes *image, const Placement *placement, double min_visible,
                  Boxes *followed, Report *report);
