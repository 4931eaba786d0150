// The boxes of one input, and what becomes of them in its results.
#pragma once

#include "rects/catalogue.h"
#include "rects/placement.h"

// Zero is closed. It may not move once it is open.
typedef struct {
    BoxList own; // if the image has a file to itself
    const BoxList *list;
    uint32_t entry; // the one of `list` that names this image; else NO_NAME
    Shape shape;
    Boxes boxes; // in the input's pixels; `entry` is each one's place here
    // Where they are many: their places from top to bottom.
    uint32_t *by_top;
    double tallest;
} ImageBoxes;

// Leaves out those that score below `min_score`, which may be NAN.
bool image_boxes_open(ImageBoxes *image, const Catalogue *catalogue, const char *path, Shape shape,
                      double min_score, Report *report);
// For boxes that were put there in another way.
bool image_boxes_index(ImageBoxes *image, Shape shape, Report *report);
void image_boxes_close(ImageBoxes *image);

// Appends those of which the result shows at least `min_visible`, clipped, in their order.
bool follow_boxes(const ImageBoxes *image, const Placement *placement, double min_visible,
                  Boxes *followed, Report *report);

// Adds to `figures` what the result shows of a box's figure.
uint32_t follow_figure_of(const ImageBoxes *image, const Box *box, const Placement *placement,
                          Figures *figures, Report *report);

// Places for box_by_top.
typedef struct {
    size_t first, end;
} BoxRange;

// All that reach into those rows, and perhaps more.
BoxRange boxes_in_rows(const ImageBoxes *image, double top, double bottom);

static inline const Box *box_by_top(const ImageBoxes *image, size_t place) {
    return &image->boxes.items[image->by_top ? image->by_top[place] : place];
}
