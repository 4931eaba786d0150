// The boxes of one input, and what becomes of them in its results.
#pragma once

#include "codec/metadata.h"
#include "rects/catalogue.h"
#include "rects/placed_figures.h"

// A zeroed ImageBoxes is closed. It must not be moved while it is open.
typedef struct {
    BoxList own; // used if the image has its own box file
    const BoxList *list;
    const ClassNames *given_names; // It may be NULL.
    // This is the entry of `list` that names this image, or NO_NAME.
    uint32_t entry;
    Shape shape;
    ScanCorner scan_corner;
    bool is_shifted; // The boxes were moved by that corner, and `own` holds their moved figures.
    // The boxes are in the input's pixels. Each box's `entry` holds its index in this array.
    Boxes boxes;
    BoundsTree tree; // This is built over the boxes if there are many.
    LongFigures long_figures;
} ImageBoxes;

static inline const Figures *image_figures(const ImageBoxes *image) {
    return image->is_shifted ? &image->own.figures : &image->list->figures;
}

// Loads an image's boxes, leaving out those that score below `min_score`, which may be NAN.
bool image_boxes_open(ImageBoxes *image, const Catalogue *catalogue, const char *path, Shape shape,
                      ScanCorner corner, double min_score, Report *report);
// Indexes `image->boxes`. Call it if they were filled in without image_boxes_open.
bool image_boxes_index(ImageBoxes *image, Shape shape, Report *report);
void image_boxes_close(ImageBoxes *image);

// Returns whether the box has the bounds of the figure, but for the rounding in a file.
bool is_bounds_of(const Box *box, InputFigure figure);
// Clips a box and moves it into the result, and returns the share of it that is left, or 0. If
// `figure` has an area, the share is that of the figure, and a box that a step has cut gets the
// bounds of what is left. A box that only overhangs `input` keeps its margin around the figure.
double clip_box(Box *box, InputFigure figure, Shape input, const Placement *placement,
                Report *report);
// Appends the boxes that clip_box leaves at least the share `min_visible` of, in their order. If no
// step has cut the input, all boxes are only moved. NAN stands for a tenth, or for any share of a
// shape that is far too large for the result.
bool follow_boxes(const ImageBoxes *image, const Placement *placement, double min_visible,
                  Boxes *followed, Report *report);
// Returns whether none of the box with this index lies on the input.
bool lies_outside_input(const ImageBoxes *image, size_t index);

// Returns the number by which the stated area of a box from follow_boxes is to be multiplied: the
// share of it that is left, times the result's scale in both directions.
double area_factor(const ImageBoxes *image, const Box *followed, const Placement *placement,
                   Report *report);

// Adds to `figures` what the result shows of a box's figure. If the result is mirrored, left and
// right keypoints change places.
uint32_t follow_figure_of(const ImageBoxes *image, const Box *box, const Placement *placement,
                          Figures *figures, Report *report);

// Does the same for a box file, in which a figure may overhang a result that shows the whole input.
uint32_t carry_figure_of(const ImageBoxes *image, const Box *box, const Placement *placement,
                         Shape result, Figures *figures, Report *report);

// Fails if a mirrored result would have keypoints whose pairs are unknown.
bool check_mirroring(const ImageBoxes *image, Report *report);
