// Greedy non-maximum suppression, as OpenCV's NMSBoxes does it, for each class apart.
#pragma once

#include "rects/rect_list.h"

// Leaves the boxes that no better one, itself kept, overlaps by more than `max_iou`; best first.
bool suppress_boxes(Boxes *boxes, double max_iou, Report *report);
