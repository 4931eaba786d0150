// Rectangles to the marks that draw them: all outlines, then all labels.
#pragma once

#include "rects/labels/labels.h"

#define NO_COLOUR UINT32_MAX

// Zero but for the first two; without `labels.font` there are no labels.
typedef struct {
    Labels labels;
    bool colours_by_class;
    ARRAY_OF(Mark) marks;
    // For class_colour, or NO_COLOUR. Colour i has COVERAGE_LEVELS inks, from i * COVERAGE_LEVELS
    // on.
    ARRAY_OF(uint32_t) colours;
    size_t empty_count, outside_count;
} Layout;

// `list` is where the rectangles came from.
bool lay_out(Layout *layout, const RectList *rects, const BoxList *list, Report *report);
// What it holds on the heap.
size_t layout_bytes(const Layout *layout);
void layout_release(Layout *layout);
