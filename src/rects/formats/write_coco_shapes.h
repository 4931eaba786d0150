// Writes the values of the members that hold an annotation's shapes.
#pragma once

#include <stdio.h>

#include "rects/box_set.h"

// Writes a figure's polygons, or else its mask, or else an empty list. `old` is the value that is
// replaced, or empty, and a mask keeps its form of run lengths. A shape that is past the limits of
// the reader fails the report.
void put_segmentation(const BoxSet *set, uint32_t figure, const SetImage *image, Span old,
                      FILE *out, Report *report);
void put_coco_keypoints(const Figures *figures, const FigurePart *part, FILE *out);

// CVAT's form of an oriented box, which add_turned_box describes.
typedef struct {
    double bbox[4], degrees;
} TurnedBox;

// Returns false if a cut or a stretch has left the part no rectangle. `old_degrees` is the angle
// that it had before it was moved.
bool turned_box_of(const Figures *figures, const FigurePart *part, double old_degrees,
                   TurnedBox *turned);

// These write Ultralytics' two forms of an oriented box, "poly" and "rbox".
void put_corners(const Figures *figures, const FigurePart *part, FILE *out);
void put_centre_and_angle(const Figures *figures, const FigurePart *part, FILE *out);
