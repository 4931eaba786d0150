// The names and colours of classes.
#pragma once

#include "rects/box_list.h"

// --names. Zero is none.
typedef struct {
    Names names;
    ARRAY_OF(uint32_t) name_of_class;       // a name may stand on several lines; NO_NAME for a gap
    ARRAY_OF(uint32_t) class_of_name;       // the first of those
    bool states_ids;                        // else classes count from 0 by their order
    bool has_keypoints;                     // a data.yaml says that long YOLO rows are poses
    bool has_polygons;                      // or, being RECTS itself, that they are not
    size_t keypoint_count, keypoint_values; // its kpt_shape; else 0
} ClassNames;

enum {
    MAX_CLASS_ID = 1000000,
};

bool class_names_set(ClassNames *names, uint32_t id, Span text, Report *report);
void class_names_release(ClassNames *names);

// Gives every class of the list its colour, and numbered ones their names.
bool name_classes(BoxList *list, const ClassNames *names, Report *report);

enum {
    CLASS_COLOUR_COUNT = 1009,
};

typedef struct {
    uint8_t red, green, blue;
} Rgb;

// Neighbouring numbers get colours that are far apart.
Rgb class_colour(uint32_t colour);
