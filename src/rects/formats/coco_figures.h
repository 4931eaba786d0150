// Reads the members of a COCO annotation that describe its shapes.
#pragma once

#include "rects/formats/json_cursor.h"
#include "rects/formats/run_lengths.h"

// To initialise it, set `report` and zero the rest. A shape that is past a limit fails the report.
typedef struct {
    Report *report;
    Figures figures;
    RunLengths runs;
    JsonScratch scratch;
    // The members below describe the present annotation, and the caller zeroes them for the next.
    size_t vertices;
    double width, height; // the size of its mask, or 0
    bool is_unsound;
} CocoFigures;

// Each of these takes the member's value, and adds its parts to `figures`.
void take_segmentation(CocoFigures *coco, JsonCursor *json);
void take_keypoints(CocoFigures *coco, JsonCursor *json);

// CVAT states a turned box as the upright `bbox` that it was, and the degrees by which it is turned
// clockwise about its centre. This adds it as an oriented box, and finds its exact bounds.
void add_turned_box(CocoFigures *coco, const double bbox[4], double degrees, double edges[4]);

void coco_figures_release(CocoFigures *coco);
