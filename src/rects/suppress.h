// Greedy non-maximum suppression, as OpenCV's NMSBoxes does it, for each class separately.
#pragma once

#include "rects/overlap.h"

// Keeps each box unless a better box that was kept overlaps it by more than `max_iou`. The
// remaining boxes are sorted best first.
bool suppress_boxes(ImageBoxes *image, OverlapChoice overlap, double max_iou, Report *report);
