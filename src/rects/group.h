// What OpenCV's groupRectangles does, for each class apart.
#pragma once

#include "rects/rect_list.h"

#define DEFAULT_EPS 0.2

// Replaces the rectangles with the averages of their clusters of more than `min_neighbors`, in the
// order of their first members. With 0 it changes nothing. `eps` is not negative.
bool group_rects(RectList *rects, uint32_t min_neighbors, double eps, Report *report);
