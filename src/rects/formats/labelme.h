// LabelMe's JSON, an event at a time. Only its keys tell it from COCO, so that reader hands on all
// that it has no use for. `depth` counts the lists and objects that are open.
#pragma once

#include "rects/formats/json_stream.h"

// Zero but for the stream.
typedef struct {
    JsonStream *stream;
    bool has_shapes;
    size_t box_count;
    int top_key, shape_key; // places in the lists of keys, from 1
    uint32_t image_name;    // among the list's titles, from 1
    double width, height;
    // The present shape.
    ARRAY_OF(double) values;
    ARRAY_OF(char) mask;
    uint32_t class_number; // from 1
    int kind;
    double score;
    bool has_score;
} LabelMe;

void labelme_key(LabelMe *file, size_t depth, Span key);
bool labelme_value(LabelMe *file, size_t depth, Span text);
bool labelme_object_end(LabelMe *file, size_t depth);
// For a file that has turned out to be LabelMe's.
bool labelme_finish(LabelMe *file);
void labelme_release(LabelMe *file);
