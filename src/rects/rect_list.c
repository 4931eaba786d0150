#include "rects/rect_list.h"

#include <math.h>

// This lies beyond any image, but is low enough that sums and differences of edges stay exact.
#define FARTHEST_EDGE 0x1p51

static const char *const fault_causes[] = {
    [BOX_NOT_FINITE] = "a coordinate is NaN or infinite; correct or remove the box",
    [BOX_NEGATIVE_SIZE] = "the box has a negative size; correct it, or check the order of columns",
    [BOX_INCOMPLETE] = "a coordinate is missing; correct or remove the box",
    [BOX_SCORE_NOT_FINITE] = "the score is NaN or infinite; correct it or leave it out",
    [BOX_UNSOUND_SHAPE] = "the polygon, mask or keypoints are damaged; correct or remove them",
    [BOX_MALFORMED] = "",
};

static int64_t pixel_edge(double edge) {
    double bounded = edge < -FARTHEST_EDGE ? -FARTHEST_EDGE : edge;
    return (int64_t)floor((bounded > FARTHEST_EDGE ? FARTHEST_EDGE : bounded) + 0.5);
}

Area area_of_box(const Box *box) {
    return (Area){pixel_edge(box->left), pixel_edge(box->top), pixel_edge(box->right),
                  pixel_edge(box->bottom)};
}

bool round_boxes(const Boxes *boxes, RectList *rects, Report *report) {
    rects->count = 0;
    if (!ARRAY_RESERVE(*rects, boxes->count, report))
        return false;
    for (; rects->count < boxes->count; rects->count++) {
        const Box *box = &boxes->items[rects->count];
        rects->items[rects->count] = (Rect){.area = area_of_box(box),
                                            .score = box->score,
                                            .class_number = box->class_number,
                                            .track = box->track,
                                            .members = 1};
    }
    return true;
}

// COCO files are mostly one line, so a line's number alone would not find the box.
static bool fail_for_box(const BoxList *list, const Box *box, Report *report) {
    if (box->fault == BOX_UNLISTED_CLASS)
        return fail_at(report, list->path, box->line,
                       "the class '%.*s' is not among those of %s; correct the box, or add the "
                       "class there",
                       QUOTED(class_name(list, box->class_number)), list->names_path);
    if (!list->is_coco)
        return fail_at(report, list->path, box->line, "%s", fault_causes[box->fault]);
    return fail_at(report, list->path, box->line, "%s%s, image %s)", fault_causes[box->fault],
                   names_text(&list->titles, box->track).start, entry_name(list, box->entry).start);
}

static void check_guess(const BoxList *list, const Boxes *boxes, double width, double height,
                        Report *report) {
    bool leaves_image = false, fits_as_edges = list->edges_option[0];
    for (size_t i = 0; i < boxes->count && fits_as_edges; i++) {
        Area area = area_of_box(&boxes->items[i]);
        int64_t third = area.right - area.left, fourth = area.bottom - area.top;
        leaves_image |= (double)area.right > width + 1 || (double)area.bottom > height + 1;
        fits_as_edges = area.left >= 0 && area.top >= 0 && third > area.left && fourth > area.top &&
                        (double)third <= width && (double)fourth <= height;
    }
    if (leaves_image && fits_as_edges)
        add_warning(
            report,
            "boxes of %s leave the image when they are read as x y w h; all would fit as xmin ymin xmax ymax, which %s reads",
            list->path, list->edges_option);
}

bool select_boxes(BoxSelection selection, double width, double height, double min_score,
                  Boxes *boxes, Report *report) {
    const BoxList *list = selection.list;
    size_t next[2] = {0}, end[2] = {0};
    for (size_t i = 0; i < 2; i++)
        if (selection.entries[i] != NO_NAME) {
            next[i] = list->entries.items[selection.entries[i]].first;
            end[i] = next[i] + list->entries.items[selection.entries[i]].count;
        }
    if (!ARRAY_RESERVE(*boxes, end[0] - next[0] + end[1] - next[1], report))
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
        Box *own = &boxes->items[boxes->count++];
        *own = *box;
        own->left *= x_scale, own->right *= x_scale;
        own->top *= y_scale, own->bottom *= y_scale;
    }
    check_guess(list, boxes, width, height, report);
    return true;
}

static int compare_ranks(const void *a, const void *b) {
    const Ranked *first = a, *second = b;
    if (first->score != second->score)
        return first->score > second->score ? -1 : 1;
    return (first->index > second->index) - (first->index < second->index);
}

Ranked *rank_by_score(const Boxes *boxes, Report *report) {
    Ranked *order = array_of_zeros(boxes->count, sizeof *order, report);
    for (uint32_t i = 0; order && i < boxes->count; i++)
        order[i] = (Ranked){fmin(boxes->items[i].score, INFINITY), i};
    if (order)
        qsort(order, boxes->count, sizeof *order, compare_ranks);
    return order;
}
