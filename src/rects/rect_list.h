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

static inline double box_area(const Box *box) {
    return (box->right - box->left) * (box->bottom - box->top);
}

static inline double shared_area(const Box *a, const Box *b) {
    double width =
        (a->right < b->right ? a->right : b->right) - (a->left > b->left ? a->left : b->left);
    double height =
        (a->bottom < b->bottom ? a->bottom : b->bottom) - (a->top > b->top ? a->top : b->top);
    return width > 0 && height > 0 ? width * height : 0;
}

typedef struct {
    double score;
    uint32_t place;
} Ranked;

// Best first, then in their order. No score counts as the best. For the caller to free.
Ranked *rank_by_score(const Boxes *boxes, Report *report);
