// The images and boxes of a data set that is to be written. Once it is finished, it is the same
// whatever order it was filled in.
#pragma once

#include "rects/classes.h"
#include "rects/image_boxes.h"

typedef struct {
    size_t rank[2];       // images are written in this order
    uint32_t name;        // an index in the set's `names`
    size_t width, height; // 0 if unknown
    size_t first_box, box_count;
    // If the image keeps a COCO id, this is the id's index in `names`. Otherwise it is NO_NAME.
    uint32_t id;
    // box_set_add_image sets this to the entry that the boxes came from, or to NO_NAME.
    uint32_t entry;
} SetImage;

typedef struct {
    uint32_t title;   // an index in `names`
    double stated_id; // the id that its file gives it, or NAN
    bool is_coco_id;
    uint32_t keypoint_names, bones; // indices in `names`; see BoxClass
    size_t coco_id, yolo_id;        // set by box_set_finish
} SetClass;

// A zeroed BoxSet is empty.
typedef struct BoxSet {
    Names names, class_keys;
    ARRAY_OF(SetImage) images;
    ARRAY_OF(SetClass) classes;
    Boxes boxes; // in pixels
    Figures figures;
    uint32_t *class_order;
    // If this is set, a box's `entry` holds the number of boxes that were grouped into it.
    bool has_members;
    bool omits_class_names; // A data.yaml names the classes, so no classes.txt is written.
    // box_set_finish sets the members below.
    const ClassNames *given_names; // the names from --names
    // Some class has a name that `given_names` lacks.
    bool adds_names;
} BoxSet;

// Adds all of the list's classes, so that those without boxes are written too.
bool box_set_add_classes(BoxSet *set, const BoxList *list, Report *report);
// `from` is where the boxes came from, and `placement` maps that input to this image.
bool box_set_add_image(BoxSet *set, SetImage image, Span name, const Boxes *boxes,
                       const ImageBoxes *from, const Placement *placement, Report *report);
// Sorts the images and numbers the classes, using the numbers in `names` for the classes that it
// has. `names` must outlive the set.
bool box_set_finish(BoxSet *set, const ClassNames *names, Report *report);
void box_set_release(BoxSet *set);

static inline const Box *boxes_of(const BoxSet *set, const SetImage *image) {
    return set->boxes.items + image->first_box;
}

static inline Span title_of(const BoxSet *set, uint32_t class_number) {
    return names_text(&set->names, set->classes.items[class_number].title);
}

// COCO and YOLO need a class for every box, so a box without one gets "object".
static inline const char *title_or_object(const BoxSet *set, uint32_t class_number) {
    Span title = title_of(set, class_number);
    return title.length ? title.start : "object";
}
