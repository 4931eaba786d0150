// What the user may say about a box file.
#pragma once

#include "rects/box_list.h"
#include "rects/classes.h"
#include "rects/formats/columns.h"

typedef enum {
    BOXES_DETECT = -1,
    BOXES_XYWH,
    BOXES_XYXY,
    BOXES_YOLO,
    BOXES_CSV,
    BOXES_COCO,
    BOXES_VOC,
    BOXES_MOT,
    BOXES_OPENCV,
    BOXES_YOLO_SEG,
    BOXES_YOLO_POSE,
    BOXES_YOLO_OBB,
    BOXES_GEOJSON,
} BoxFormat;

static inline bool is_yolo_with_shapes(BoxFormat format) {
    return format == BOXES_YOLO_SEG || format == BOXES_YOLO_POSE || format == BOXES_YOLO_OBB;
}

// This list is indexed by BoxFormat and ends with NULL.
extern const char *const box_format_names[];

typedef struct {
    BoxFormat format;
    ColumnChoice columns;
    ClassNames class_names;
    BoxList coco_images; // names the images and categories of a results list
    bool skips_coco_annotations;
    // The box files are found through a data.yaml, so rows without a header are YOLO.
    bool is_data_set;
    // If this is not set, only the bounding boxes of shapes are read.
    bool reads_shapes;
    // Shapes are read only so that a cut box gets the bounds of what is left of its shape.
    bool needs_no_keypoints;
    // COCO will be written, so a COCO file's text is kept for the fields that are only copied.
    bool keeps_coco_text;
    // COCO's shapes are copied as text too, and so are not read even with `reads_shapes`.
    bool copies_coco_shapes;
    bool notes_unread_fields;
    // A list of results will get its classes from a file that is merged with it, so the caller
    // calls box_list_name_classes after that.
    bool names_results_later;
    // COCO or YOLO will be written, so a box is invalid if the list of names lacks its number.
    bool needs_listed_classes;
    size_t threads; // A large COCO file is parsed on this many. 0 means one.
    // The boxes will be written to a box file, so an image fails if its size is not the stated one.
    bool are_written;
    // This ends the message of that failure when the width and height are merely swapped.
    const char *advice_for_swapped_sides;
} BoxOptions;
