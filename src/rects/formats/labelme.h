// Reads LabelMe's JSON, one event at a time. Only its keys tell it from COCO, so the COCO reader
// passes on every event that it does not use. `depth` counts the lists and objects that are open.
#pragma once

#include "rects/formats/json_stream.h"

// To initialise it, set `stream` and zero the rest.
typedef struct {
    JsonStream *stream;
    bool has_shapes;
    size_t box_count;
    // These are positions in the lists of known keys, counted from 1. An unknown key is 0.
    int top_key, shape_key;
    uint32_t image_name; // an index in the list's `titles`, plus one
    double width, height;
    // The members below describe the current shape.
    ARRAY_OF(double) values;
    ARRAY_OF(char) mask;
    uint32_t class_number; // the class's index plus one
    int kind;
    double score;
    bool has_score;
} LabelMe;

void labelme_key(LabelMe *file, size_t depth, Span key);
bool labelme_value(LabelMe *file, size_t depth, Span text);
bool labelme_object_end(LabelMe *file, size_t depth);
// Completes the box list. Call it once the file has turned out to be LabelMe's.
bool labelme_finish(LabelMe *file);
void labelme_release(LabelMe *file);
