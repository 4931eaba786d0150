// Writes a box's polygons, mask and keypoints as COCO.
#pragma once

#include "base/json.h"
#include "rects/box_set.h"

// Adds the figure's members to an open annotation. Returns false if memory is short.
bool add_coco_figure(yajl_gen json, const BoxSet *set, const Box *box, const SetImage *image);
// Adds the keypoint names and the skeleton to an open category.
void add_coco_skeleton(yajl_gen json, const BoxSet *set, const SetClass *category);
