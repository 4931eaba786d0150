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
} BoxFormat;

// Indexed by BoxFormat and ended by NULL.
extern const char *const box_format_names[];

typedef struct {
    BoxFormat format;
    ColumnChoice columns;
    ClassNames class_names;
    BoxList coco_images; // names the images and categories of a results list
    bool skips_coco_annotations;
    bool is_data_set;  // a data.yaml names the files, so bare rows are YOLO
    bool reads_shapes; // else only their boxes
    bool are_written;  // to a box file, so an image fails if its size is not the stated one
    const char *advice_for_swapped_sides; // ends the message of that failure
} BoxOptions;
