// Reads LabelMe's JSON. Only its keys tell it from COCO, so the COCO reader passes on every member
// at the top of the file that it does not use.
#pragma once

#include "rects/formats/json_file.h"

// To initialise it, set `source` and zero the rest.
typedef struct {
    JsonFile *source;
    bool has_shapes;
    size_t box_count;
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

// Takes the value of a member at the top of the file.
void labelme_take_member(LabelMe *file, Span key);
// Completes the box list. Call it once the file has turned out to be LabelMe's.
bool labelme_finish(LabelMe *file);
void labelme_release(LabelMe *file);
