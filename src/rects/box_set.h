// The images and boxes of a data set that is to be written. Once it is finished, nothing shows of
// the order in which it was filled.
#pragma once

#include "rects/classes.h"
#include "rects/image_boxes.h"

typedef struct {
    size_t rank[2];       // images are written in this order
    uint32_t name;        // among the set's `names`
    size_t width, height; // 0 if unknown
    size_t first_box, box_count;
    uint32_t id;    // among `names`, where it keeps a COCO id; else NO_NAME
    uint32_t entry; // of the list that its boxes came from, or NO_NAME; box_set_add_image sets it
} SetImage;

typedef struct {
    uint32_t title;   // among `names`
    double stated_id; // in its file, else NAN
    bool is_coco_id;
    uint32_t keypoint_names, bones; // among `names`, as in a BoxClass
    size_t coco_id, yolo_id;        // from box_set_finish
} SetClass;

// Zero is empty.
typedef struct BoxSet {
    Names names, class_keys;
    ARRAY_OF(SetImage) images;
    ARRAY_OF(SetClass) classes;
    Boxes boxes; // in pixels
    Figures figures;
    uint32_t *class_order;
    bool has_members; // a box's `entry` counts those that were grouped into it
    // From box_set_finish. YOLO has one kind of row for a whole set.
    size_t keypoint_count, keypoint_values;
    bool has_polygons;
    const ClassNames *given_names; // those of --names
    bool adds_names;               // some class has a name that those lack
} BoxSet;

// Classes that no box has are written too.
bool box_set_add_classes(BoxSet *set, const BoxList *list, Report *report);
// `from` is where the boxes came from, and `placement` how they got here.
bool box_set_add_image(BoxSet *set, SetImage image, Span name, const Boxes *boxes,
                       const ImageBoxes *from, const Placement *placement, Report *report);
// Sorts the images, and numbers the classes, by `names` where that has them. `names` must
// outlive the set.
bool box_set_finish(BoxSet *set, const ClassNames *names, Report *report);
void box_set_release(BoxSet *set);
