// Reads the members of COCO's annotations and categories that describe shapes, one JSON event at a
// time.
#pragma once

#include "rects/formats/json_stream.h"
#include "rects/formats/run_lengths.h"

// To initialise it, set `stream` and zero the rest.
typedef struct {
    JsonStream *stream;
    double values[3]; // the numbers so far of a point or a size
    size_t value_count, vertices, keypoints;
    enum {
        IN_POLYGON,
        IN_COUNTS,
        IN_SIZE,
        IN_OTHER
    } member;
    RunLengths runs;
    double width, height; // the size of the annotation's mask, or 0
    bool is_unsound;
    ARRAY_OF(char) words; // a category's list, one word per line
} CocoFigures;

// These handle the events within "segmentation".
void segmentation_key(CocoFigures *coco, Span key);
bool segmentation_value(CocoFigures *coco, Span text, bool is_listed);
void segmentation_list_end(CocoFigures *coco);
void segmentation_object_end(CocoFigures *coco);

// These handle the events within an annotation's "keypoints".
bool keypoints_value(CocoFigures *coco, Span text);
void keypoints_end(CocoFigures *coco);

// These handle the events within a category's "keypoints" or "skeleton". words_end returns an index
// in the list's `titles`.
bool words_value(CocoFigures *coco, Span text);
uint32_t words_end(CocoFigures *coco);

// Returns the annotation's finished figure, and resets the state for the next annotation.
uint32_t coco_figures_take(CocoFigures *coco);
void coco_figures_release(CocoFigures *coco);
