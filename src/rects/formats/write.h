// A finished set of boxes as COCO, CSV or YOLO.
#pragma once

#include <stdio.h>

#include "rects/box_set.h"

// False if memory is short.
bool write_coco(const BoxSet *set, FILE *out);
void write_csv(const BoxSet *set, FILE *out);
void write_yolo(const BoxSet *set, const SetImage *image, FILE *out);
// A line for each number; nothing if the classes are only numbers. False if memory is short.
bool write_yolo_classes(const BoxSet *set, FILE *out);

// These two start with the comma.
void put_text_cell(Span text, bool is_terminal, FILE *out);
void put_score_cell(double score, FILE *out);
