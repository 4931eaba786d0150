// Each box that is kept suppresses the boxes of its class that overlap it too much.
#include "rects/suppress.h"

#include <float.h>
#include <math.h>

#include "rects/overlap_search.h"

// An overlap is compared with the threshold in single precision, so one that is up to this much
// below it may count as above it.
#define ROUNDING_MARGIN 1e-6

typedef struct {
    Silhouettes ranked; // best first
    bool *is_settled, *is_kept;
    float max_iou;
} Suppression;

// OpenCV compares in single precision, which decides the outcome for boxes right at the threshold.
static void strike_out(void *context, Overlapping found) {
    Suppression *work = context;
    work->is_settled[found.index] = 1 - (float)(1 - found.overlap) > work->max_iou;
}

static int compare_classes(const void *a, const void *b, void *boxes) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    uint32_t own = ((const Box *)boxes)[first].class_number,
             other = ((const Box *)boxes)[second].class_number;
    return own != other ? (own > other) - (own < other) : (first > second) - (first < second);
}

static void suppress_class(Suppression *work, const uint32_t *members, size_t count) {
    OverlapSearch search = {
        .set = &work->ranked, .members = members, .count = count, .is_taken = work->is_settled};
    double least = fmax((double)work->max_iou - ROUNDING_MARGIN, DBL_MIN);
    for (size_t i = 0; i < count; i++) {
        Object kept = {.set = &work->ranked, .index = members[i]};
        if (work->is_settled[kept.index])
            continue;
        work->is_settled[kept.index] = work->is_kept[kept.index] = true;
        if (work->max_iou < 1)
            visit_overlapping(&search, kept, least, strike_out, work);
    }
    overlap_search_release(&search);
}

bool suppress_boxes(ImageBoxes *image, OverlapChoice overlap, double max_iou, Report *report) {
    Boxes *boxes = &image->boxes;
    size_t count = boxes->count;
    Ranked *order = rank_by_score(boxes, report);
    Box *ranked = array_of_zeros(count, sizeof *ranked, report);
    uint32_t *members = array_of_zeros(count, sizeof *members, report);
    bool *flags = array_of_zeros(count, 2, report);
    if (order && ranked && members && flags) {
        bool is_sorted = true;
        for (uint32_t i = 0; i < count; i++) {
            ranked[i] = boxes->items[order[i].index];
            members[i] = i;
            is_sorted &= !i || ranked[i - 1].class_number <= ranked[i].class_number;
        }
        if (!is_sorted)
            qsort_r(members, count, sizeof *members, compare_classes, ranked);
        ImageBoxes best_first = {
            .list = image->list, .shape = image->shape, .boxes = {.items = ranked, .count = count}};
        Suppression work = {
            .is_settled = flags, .is_kept = flags + count, .max_iou = (float)max_iou};
        silhouettes_open(&work.ranked, &best_first, max_iou < 1 ? overlap : OVERLAP_OF_BOXES,
                         report);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count &&
                   ranked[members[end]].class_number == ranked[members[first]].class_number)
                end++;
            suppress_class(&work, members + first, end - first);
        }
        silhouettes_close(&work.ranked);
        boxes->count = 0;
        for (size_t i = 0; i < count; i++)
            if (work.is_kept[i])
                boxes->items[boxes->count++] = ranked[i];
    }
    free(order), free(ranked), free(members), free(flags);
    return !failed(report);
}
