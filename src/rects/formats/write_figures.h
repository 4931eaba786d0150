// A box's polygons, mask and keypoints as COCO or YOLO.
#pragma once

#include "base/json.h"
#include "rects/box_set.h"

// Members of an annotation. False if memory is short.
bool add_coco_figure(yajl_gen json, const BoxSet *set, const Box *box, const SetImage *image);
// Members of a category.
void add_coco_skeleton(yajl_gen json, const BoxSet *set, const SetClass *category);

// The keypoints of a row if the set has any, else its polygon if the set has any.
void put_yolo_figure(const BoxSet *set, const Box *box, const SetImage *image, FILE *out);
