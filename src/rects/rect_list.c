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

// COCO files are mostly one line, so a line's number alone would not find the box.
static bool fail_for_box(const BoxList *list, const Box *box, Report *report) {
    if (!list->is_coco)
        return fail_at(report, list->path, box->line, "%s", fault_causes[box->fault]);
    return fail_at(report, list->path, box->line, "%s (%s, image %s)", fault_causes[box->fault],
                   names_text(&list->titles, box->track).start, entry_name(list, box->entry).start);
}

static void check_guess(const BoxList *list, const RectList *rects, double width, double height,
                        Report *report) {
    bool leaves_image = false, fits_as_edges = list->edges_option[0];
    for (size_t i = 0; i < rects->count && fits_as_edges; i++) {
        Area area = rects->items[i].area;
        int64_t third = area.right - area.left, fourth = area.bottom - area.top;
        leaves_image |= (double)area.right > width + 1 || (double)area.bottom > height + 1;
        fits_as_edges = area.left >= 0 && area.top >= 0 && third > area.left && fourth > area.top &&
                        (double)third <= width && (double)fourth <= height;
    }
    if (leaves_image && fits_as_edges)
        add_warning(
            report,
            "read as x y w h, boxes of %s leave the image; all fit as xmin ymin xmax ymax, which %s reads",
            list->path, list->edges_option);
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
            return fail_for_box(list, box, report);
        if (box->score < min_score)
            continue;
        Area area = {pixel_edge(box->left * x_scale), pixel_edge(box->top * y_scale),
                     pixel_edge(box->right * x_scale), pixel_edge(box->bottom * y_scale)};
        rects->items[rects->count++] = (Rect){area, box->score, box->class_number, box->track, 1};
    }
    check_guess(list, rects, width, height, report);
    return true;
}
