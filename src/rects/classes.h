// The names and colours of classes.
#pragma once

#include <limits.h>

#include "rects/box_list.h"

// The class names that --names gives. A zeroed struct has none.
typedef struct {
    char path[PATH_MAX]; // the file that they were read from
    Names names;
    // This maps a class id to its name, or to NO_NAME for a gap. Several classes may share a name.
    ARRAY_OF(uint32_t) name_of_class;
    // This maps a name to the first class that has it.
    ARRAY_OF(uint32_t) class_of_name;
    // If the names are COCO's categories, the classes count through them from 0, as YOLO does, and
    // this has the id of each, in rising order. Otherwise it is empty.
    ARRAY_OF(uint32_t) category_ids;
    // The file states the ids. Otherwise classes are numbered in order from 0.
    bool states_ids;
    // A data.yaml says that long YOLO rows are poses.
    bool has_keypoints;
    // A data.yaml that was given as RECTS has no keypoints, so long rows are polygons.
    bool has_polygons;
    size_t keypoint_count, keypoint_values; // from data.yaml's kpt_shape, or 0
    // For each keypoint, this is the one that takes its place in a mirrored picture. It comes from
    // data.yaml's flip_idx or else its kpt_names, and is empty if neither says.
    ARRAY_OF(uint32_t) flip_idx;
    bool has_unpaired_keypoints; // The kpt_names do not show which are pairs.
} ClassNames;

enum {
    MAX_CLASS_ID = 1000000,
};

bool class_names_set(ClassNames *names, uint32_t id, Span text, Report *report);
// Whether both give each class the same name, and the same number of keypoints.
bool class_names_equal(const ClassNames *a, const ClassNames *b);
// Takes the ids so far for those of COCO's categories; see `category_ids`.
bool class_names_make_categories(ClassNames *names, Report *report);
void class_names_release(ClassNames *names);

// Gives every class of the list its colour, and numbered ones their names.
bool name_classes(BoxList *list, const ClassNames *names, Report *report);
// Warns of the first number that has no name, after name_classes.
void warn_of_unlisted_class(const BoxList *list, const ClassNames *names, Report *report);
// Marks the boxes whose class is a number without a name as invalid, after name_classes. With
// `checks_names`, it also marks those whose class is a name that is not listed.
void refuse_unlisted_classes(BoxList *list, const ClassNames *names, bool checks_names);

enum {
    CLASS_COLOUR_COUNT = 1009,
};

typedef struct {
    uint8_t red, green, blue;
} Rgb;

// Neighbouring numbers get colours that are far apart.
Rgb class_colour(uint32_t colour);
