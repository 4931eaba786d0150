#include "rects/rect_list.h"

#include <math.h>

// Beyond any image, and low enough that sums and differences of edges stay exact.
#define FARTHEST_EDGE 0x1p51

static const char *const fault_causes[] = {
    [BOX_NOT_FINITE] = "a coordinate is NaN or infinite; correct or remove the box",
    [BOX_NEGATIVE_SIZE] = "the box has a negative size; correct it, or check the order of columns",
    [BOX_INCOMPLETE] = "a coordinate is missing; correct or remove the box",
    [BOX_SCORE_NOT_FINITE] = "the score is NaN or infinite; correct it or leave it out",
};

static int64_t pixel_edge(double edge) {
    double bounded = edge < -FARTHEST_EDGE ? -FARTHEST_EDGE : edge;
    return (int64_t)floor((bounded > FARTHEST_EDGE ? FARTHEST_EDGE : bounded) + 0.5);
}

bool select_rects(BoxSelection selection, double width, double height, double min_score,
                  RectList *rects, Report *report) {
    const BoxList *list = selection.list;
    size_t next[2] = {0}, end[2] = {0};
    for (size_t i = 0; i < 2; i++)
        if (selection.entries[i] != NO_NAME) {
            next[i] = list->entries.items[selection.entries[i]].first;
            end[i] = next[i] + list->entries.items[selection.entries[i]].count;
        }
    if (!ARRAY_RESERVE(*rects, end[0] - next[0] + end[1] - next[1], report))
        return false;

    double x_scale = list->in_fractions ? width : 1, y_scale = list->in_fractions ? height : 1;
    while (next[0] < end[0] || next[1] < end[1]) {
        bool second =
            next[0] == end[0] || (next[1] < end[1] && list->order[next[1]] < list->order[next[0]]);
        const Box *box = &list->boxes.items[list->order[next[second]++]];
        if (box->fault != BOX_SOUND)
            return fail_at(report, list->path, box->line, "%s", fault_causes[box->fault]);
        if (box->score < min_score)
            continue;
        Area area = {pixel_edge(box->left * x_scale), pixel_edge(box->top * y_scale),
                     pixel_edge(box->right * x_scale), pixel_edge(box->bottom * y_scale)};
        rects->items[rects->count++] = (Rect){area, box->score, box->class_number, box->track, 1};
    }
    return true;
}
