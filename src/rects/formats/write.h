// Writes a finished set of boxes as COCO, CSV or YOLO.
#pragma once

#include <stdio.h>

#include "rects/box_set.h"
#include "rects/formats/options.h"

// Goes by the extension, and takes a name without one for a folder. Returns BOXES_DETECT for any
// other name.
BoxFormat box_format_of_output(const char *path);

// Writes the set in its format, which is COCO or CSV.
bool write_boxes(const BoxSet *set, FILE *out, Report *report);
// Unless `old` is NULL, this also copies those of its entries for which `is_replaced` is false.
bool write_coco(const BoxSet *set, const BoxList *old, const bool *is_replaced, FILE *out,
                Report *report);
void write_csv(const BoxSet *set, FILE *out);
// Writes a name for each class number, or nothing if the classes are only numbers. It fails if a
// name would not be read back as it is. With NULL for `out`, it only checks that.
bool write_yolo_classes(const BoxSet *set, FILE *out, Report *report);
