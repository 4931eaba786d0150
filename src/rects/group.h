// Does what OpenCV's groupRectangles does, for each class separately.
#pragma once

#include "rects/rect_list.h"

#define DEFAULT_EPS 0.2

// Replaces the rectangles with the averages of their clusters that have more than `min_neighbors`
// members, in the order of their first members. If `min_neighbors` is 0, it changes nothing. `eps`
// must not be negative.
bool group_rects(RectList *rects, uint32_t min_neighbors, double eps, Report *report);
