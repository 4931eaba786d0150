// Writes a finished set of boxes as COCO, CSV or YOLO.
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "rects/box_set.h"
#include "rects/formats/options.h"

// Returns false if memory is short.
bool write_coco(const BoxSet *set, FILE *out);
// Writes the set as COCO or as CSV. Returns false if memory is short.
bool write_boxes(const BoxSet *set, BoxFormat format, FILE *out);
// Writes a name for each class number, or nothing if the classes are only numbers. It fails if a
// name would not be read back as it is. With NULL for `out`, it only checks that.
bool write_yolo_classes(const BoxSet *set, FILE *out, Report *report);

// Says which columns follow x, y, w and h. The `members` column is taken from each box's `entry`.
typedef struct {
    bool members, file, class_name, score, track;
    bool is_for_terminal;
} CsvColumns;

void write_csv_header(CsvColumns columns, FILE *out);
void write_csv_row(CsvColumns columns, const Box *box, Span file, Span class_name, FILE *out);

// An id as a COCO file spells it.
typedef struct {
    const char *text;
    bool is_string;
} CocoId;

typedef struct {
    CocoId own, image, category;
} AnnotationIds;

// Each of these adds the members of one record to an open object.
void add_coco_image(yajl_gen json, const BoxSet *set, const SetImage *image, CocoId id);
void add_coco_category(yajl_gen json, const BoxSet *set, uint32_t class_number);
// Returns false if memory is short.
bool add_coco_annotation(yajl_gen json, const BoxSet *set, const Box *box, const SetImage *image,
                         AnnotationIds ids);
// `text` must have room for NUMBER_BYTES, and must outlive the id.
CocoId coco_id_of_number(size_t number, char *text);
