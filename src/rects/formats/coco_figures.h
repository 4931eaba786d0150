// The members of COCO's annotations and categories that describe shapes, a JSON event at a time.
#pragma once

#include "rects/formats/json_stream.h"
#include "rects/formats/run_lengths.h"

// Zero but for the stream.
typedef struct {
    JsonStream *stream;
    double values[3]; // of a point or a size that is not complete yet
    size_t value_count, vertices, keypoints;
    enum {
        IN_POLYGON,
        IN_COUNTS,
        IN_SIZE,
        IN_OTHER
    } place;
    RunLengths runs;
    double width, height; // of the annotation's mask; else 0
    bool is_unsound;
    ARRAY_OF(char) words; // of a category's list, a line each
} CocoFigures;

// Within "segmentation":
void segmentation_key(CocoFigures *coco, Span key);
bool segmentation_value(CocoFigures *coco, Span text, bool is_listed);
void segmentation_list_end(CocoFigures *coco);
void segmentation_object_end(CocoFigures *coco);

// Within an annotation's "keypoints":
bool keypoints_value(CocoFigures *coco, Span text);
void keypoints_end(CocoFigures *coco);

// Within a category's "keypoints" or "skeleton". The end gives a number among the list's titles.
bool words_value(CocoFigures *coco, Span text);
uint32_t words_end(CocoFigures *coco);

// Ends an annotation's figure, and starts over.
uint32_t coco_figures_take(CocoFigures *coco);
void coco_figures_release(CocoFigures *coco);
