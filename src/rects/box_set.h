// The images and boxes of a data set that is to be written. Once it is finished, nothing shows of
// the order in which it was filled.
#pragma once

#include "rects/classes.h"

typedef struct {
    size_t rank[2]; // images are written in this order
    uint32_t name;  // among the set's `names`
    size_t width, height;
    size_t first_box, box_count;
} SetImage;

typedef struct {
    uint32_t title;   // among `names`
    double stated_id; // in its file, else NAN
    bool is_coco_id;
    size_t coco_id, yolo_id; // from box_set_finish
} SetClass;

// Zero is empty.
typedef struct {
    Names names, class_keys;
    ARRAY_OF(SetImage) images;
    ARRAY_OF(SetClass) classes;
    Boxes boxes; // in pixels
    uint32_t *class_order;
} BoxSet;

// Classes that no box has are written too.
bool box_set_add_classes(BoxSet *set, const BoxList *list, Report *report);
// `list` is where the boxes came from.
bool box_set_add_image(BoxSet *set, SetImage image, Span name, const Boxes *boxes,
                       const BoxList *list, Report *report);
// Sorts the images, and numbers the classes, by `names` where that has them.
bool box_set_finish(BoxSet *set, const ClassNames *names, Report *report);
void box_set_release(BoxSet *set);
