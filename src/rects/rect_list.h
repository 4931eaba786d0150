// One image's boxes in whole pixels.
#pragma once

#include "kernels/drawrects.h"
#include "rects/box_list.h"

typedef struct {
    Area area;
    double score; // NAN for none
    uint32_t class_number, track;
    uint32_t members; // the boxes that were grouped into it
} Rect;

typedef ARRAY_OF(Rect) RectList;

// The boxes of up to two entries, in the file's order.
typedef struct {
    const BoxList *list;
    uint32_t entries[2]; // NO_NAME for none
} BoxSelection;

// Appends the boxes that do not score below `min_score`, which may be NAN, in pixels. Fractions are
// of `width` and `height`. Fails if any box cannot be.
bool select_boxes(BoxSelection selection, double width, double height, double min_score,
                  Boxes *boxes, Report *report);

// Each edge is rounded half up.
Area area_of_box(const Box *box);
// Replaces `rects`.
bool round_boxes(const Boxes *boxes, RectList *rects, Report *report);
