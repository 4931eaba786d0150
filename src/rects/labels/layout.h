// Rectangles to the marks that draw them: all outlines, then all labels.
#pragma once

#include "rects/classes.h"
#include "rects/labels/labels.h"

#define NO_COLOUR UINT32_MAX

// Zero but for the first three; without `labels.font` there are no labels.
typedef struct {
    Labels labels;
    bool colours_by_class;
    const Names
        *colour_order; // a class that it has takes its number there for a colour; may be NULL
    ARRAY_OF(Mark) marks;
    // For class_colour, or NO_COLOUR. Colour i has COVERAGE_LEVELS inks, from i * COVERAGE_LEVELS
    // on.
    ARRAY_OF(uint32_t) colours;
    uint16_t colour_places[CLASS_COLOUR_COUNT + 1]; // from 1; the last is for NO_COLOUR
    size_t empty_count, outside_count;
} Layout;

// `list` is where the rectangles came from.
bool lay_out(Layout *layout, const RectList *rects, const BoxList *list, Report *report);
uint32_t first_ink(Layout *layout, const BoxList *list, uint32_t class_number, Report *report);
// What it holds on the heap.
size_t layout_bytes(const Layout *layout);
void layout_release(Layout *layout);
