// YOLO's longer rows: a class and then a polygon's corners, or a class, a box and keypoints.
#pragma once

#include "rects/formats/table.h"

typedef enum {
    SHAPES_UNKNOWN,
    SHAPES_POLYGONS,
    SHAPES_POSES,
} ShapeKind;

// What the long rows of one file are.
typedef struct {
    ShapeKind kind;
    bool are_oriented_boxes; // This holds for those of them that are polygons.
} YoloShapes;

// A corner of an oriented box may lie well outside the image, though the box's centre does not.
bool could_be_corners(const double values[8]);
// Returns whether four corners have no dent and no sides that cross, as those of an oriented box.
bool is_convex(const double corners[8]);

// Adds the row's bounding box, and its figure if the options ask for it. With SHAPES_UNKNOWN it
// fails if the row could be either.
bool add_yolo_shape(Table *table, const Rows *rows, YoloShapes shapes);
