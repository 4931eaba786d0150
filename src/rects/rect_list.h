// One image's boxes in whole pixels.
#pragma once

#include "kernels/drawrects.h"
#include "rects/box_list.h"

typedef struct {
    Area area;
    double score; // NAN for none
    uint32_t class_number, track;
    uint32_t members; // how many boxes were grouped into it
} Rect;

typedef ARRAY_OF(Rect) RectList;

// The boxes of up to two entries, in the file's order.
typedef struct {
    const BoxList *list;
    uint32_t entries[2]; // NO_NAME for none
} BoxSelection;

// Appends the selected boxes in pixels, leaving out those that score below `min_score`, which may
// be NAN. Fractional coordinates are scaled by `width` and `height`. It fails if any box is
// invalid.
bool select_boxes(BoxSelection selection, double width, double height, double min_score,
                  Boxes *boxes, Report *report);

// Each edge is rounded half up.
Area area_of_box(const Box *box);
// Replaces the contents of `rects` with the boxes, rounded to whole pixels.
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
    uint32_t index;
} Ranked;

// Ranks the boxes from best to worst, keeping ties in their order. A box without a score counts as
// the best. The caller frees the result.
Ranked *rank_by_score(const Boxes *boxes, Report *report);
