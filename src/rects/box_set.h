// The images and boxes of a data set that is to be written. Once it is finished, it is the same
// whatever order it was filled in.
#pragma once

#include <limits.h>

#include "rects/classes.h"
#include "rects/formats/coco_text.h"
#include "rects/image_boxes.h"

typedef struct {
    // The caller of box_set_add_image sets these.
    size_t rank[2];         // images are written in this order
    size_t width, height;   // 0 if unknown
    bool is_measured;       // The size is not just the one that the box file states.
    uint32_t source;        // Images of one name are merged if they come from different sources.
    bool is_one_of_several; // Its input has other results too, so it cannot keep any id.

    uint32_t name; // an index in the set's `names`
    size_t first_box, box_count;
    uint32_t entry;  // the entry that the boxes came from, or NO_NAME
    uint32_t serial; // This counts the images in the order in which they were added.
    // If the image comes from COCO, these are the indices of that file in `files` and of its id in
    // `names`. Otherwise they are NO_NAME.
    uint32_t file, id;
    Span record;     // the image's object in that file, or empty
    bool is_renamed; // Its entry has another name.
} SetImage;

typedef struct {
    uint32_t key, title; // indices in `names`; the key is the id, or else the name again
    double stated_id;    // the id that its file gives it, or NAN
    bool is_coco_id;
    uint32_t id_group;              // see BoxSet
    uint32_t keypoint_names, bones; // indices in `names`; see BoxClass
    Span record;                    // the category's object in one of `files`, or empty
    uint32_t file;
    bool has_quoted_id; // That object has its id as a string.
    bool is_used;       // Some box of the source has it, though perhaps none of this run.
    // box_set_number_classes sets these. An unlisted class has no box, and is not written as YOLO.
    size_t coco_id, yolo_id;
    bool is_unlisted;
} SetClass;

// A COCO annotation as it was read.
typedef struct {
    Span text;
    uint32_t file;      // an index in `files`
    bool is_moved;      // The geometry in the text is no longer true.
    double area_factor; // Its stated area is to be multiplied by this.
} SetRecord;

typedef struct {
    uint32_t record; // counted from 1, as in a Box
    uint32_t class_number;
    uint32_t image; // This is the image's `serial`, and its index once the set is finished.
} SetBoxless;

// A zeroed BoxSet is empty.
typedef struct BoxSet {
    // Whoever will write the set says how, before filling it.
    BoxFormat format;
    const char *path;                // the file or folder that will be written, or NULL
    size_t shard_index, shard_count; // New COCO ids are those that no other shard gives.
    bool keeps_no_ids;
    // If this file exists and there is no --names, it numbers the classes that are only names.
    char old_names_path[PATH_MAX];
    // The boxes are only converted, so COCO keeps its order and gains no field, and CSV has a place
    // for sizes and for images without boxes.
    bool is_conversion;
    // If this is set, a box's `entry` holds the number of boxes that were grouped into it.
    bool has_members;
    bool omits_shapes;
    bool omits_class_names; // A data.yaml names the classes, so no classes.txt is written.

    Names names;
    ARRAY_OF(SetImage) images;
    Boxes boxes; // in pixels
    Figures figures;
    bool has_scores;     // Some source has scores, even if no box is left.
    Names unread_fields; // see BoxList
    ARRAY_OF(CocoText *) files;
    ARRAY_OF(SetRecord) records;
    ARRAY_OF(SetBoxless) boxless;

    ARRAY_OF(SetClass) classes;
    NamesMap class_of_spelling, class_of_title, class_of_id;
    uint32_t id_group; // This is raised for each file or source that numbers classes its own way.
    ClassNames old_names;
    // These number the classes of another split of the same data set; see read_sibling_classes.
    ClassNames sibling_names;
    bool has_sought_siblings;

    // box_set_finish sets the members below.
    uint32_t *class_order;
    const ClassNames *given_names; // the names from --names
    size_t merged_images;
} BoxSet;

// Adds the classes of the whole source, so that their numbers do not depend on the images of one
// run, and those without boxes are written too.
bool box_set_add_source(BoxSet *set, const Catalogue *source, Report *report);
bool box_set_add_classes(BoxSet *set, const BoxList *list, Report *report);
// Adds a class for each name, with the list's number as its id.
bool box_set_add_names(BoxSet *set, const ClassNames *names, Report *report);
bool box_set_has_coco_ids(const BoxSet *set);
// Returns the set's number for a class of the list, or NO_NAME on failure. Boxes without a class
// have one whose name is "".
uint32_t box_set_class(BoxSet *set, const BoxList *list, uint32_t own, Report *report);
// Numbers the classes so far, and fails if a list of names lacks one that it has to number.
// `names` must outlive the set.
bool box_set_number_classes(BoxSet *set, const ClassNames *names, Report *report);

// Says how the classes got their numbers, if nothing that the user gave has decided that.
void box_set_tell_of_numbering(const BoxSet *set);

// Keeps the list's COCO text as long as the set, and returns its index in `files`, or NO_NAME on
// failure.
uint32_t box_set_hold_text(BoxSet *set, const BoxList *list, Report *report);

// `from` is where the boxes came from, and `placement` maps that input to this image.
bool box_set_add_image(BoxSet *set, SetImage image, Span name, const Boxes *boxes,
                       const ImageBoxes *from, const Placement *placement, Report *report);
// Sorts and merges the images, and calls box_set_number_classes.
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
