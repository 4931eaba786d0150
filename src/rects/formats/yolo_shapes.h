// YOLO's longer rows: a class and then a polygon's corners, or a class, a box and keypoints.
#pragma once

#include "rects/formats/table.h"

typedef enum {
    SHAPES_UNKNOWN,
    SHAPES_POLYGONS,
    SHAPES_POSES,
} YoloShapes;

// Adds the row's bounding box, and its figure if the options ask for it. With SHAPES_UNKNOWN it
// fails if the row could be either.
bool add_yolo_shape(Table *table, const Rows *rows, YoloShapes shapes);
