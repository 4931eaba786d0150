// Turns rectangles into the marks that draw them: first all outlines, and then all labels.
#pragma once

#include "rects/classes.h"
#include "rects/labels/labels.h"

#define NO_COLOUR UINT32_MAX

// To initialise it, set the first three members and zero the rest. If `labels.font` is NULL, there
// are no labels.
typedef struct {
    Labels labels;
    bool colours_by_class;
    const Names
        // A class that is listed here uses its index in this list as its colour. It may be NULL.
        *colour_order;
    ARRAY_OF(Mark) marks;
    // Each item is an argument for class_colour, or NO_COLOUR. Colour i has COVERAGE_LEVELS inks,
    // from i * COVERAGE_LEVELS on.
    ARRAY_OF(uint32_t) colours;
    // For each colour, this holds its index in `colours` plus one, or 0 if it is unused. The last
    // item is for NO_COLOUR.
    uint16_t colour_slots[CLASS_COLOUR_COUNT + 1];
    size_t empty_count, outside_count;
} Layout;

// `list` is where the rectangles came from.
bool lay_out(Layout *layout, const RectList *rects, const BoxList *list, Report *report);
uint32_t first_ink(Layout *layout, const BoxList *list, uint32_t class_number, Report *report);
// Returns how many bytes the layout holds on the heap.
size_t layout_bytes(const Layout *layout);
void layout_release(Layout *layout);
