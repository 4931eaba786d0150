// Each box that is kept suppresses the boxes that overlap it too much. A tree over the boxes of its
// class finds them.
#include "rects/suppress.h"

#include "rects/overlap_search.h"

// An overlap is compared with the threshold in single precision, so one that is up to this much
// below it may count as above it.
#define ROUNDING_MARGIN 1e-6

typedef struct {
    Silhouettes ranked; // best first
    bool *is_settled;
    float max_iou;
    // A node's `is_joined` is set once all of its boxes are settled.
    BoxTree tree;
} Suppression;

// OpenCV compares in single precision, which decides the outcome for boxes right at the threshold.
static bool loses(Suppression *work, uint32_t index, Object kept) {
    double iou = overlap_of((Object){.set = &work->ranked, .index = index}, kept, false,
                            (double)work->max_iou - ROUNDING_MARGIN);
    return 1 - (float)(1 - iou) > work->max_iou;
}

static bool may_hold_losers(const Suppression *work, const TreeNode *node, Object kept) {
    double bound = overlap_bound(node, &work->ranked, kept, false);
    return bound > 0 && bound >= (double)work->max_iou - ROUNDING_MARGIN;
}

// NOLINTNEXTLINE(misc-no-recursion): the bits of four edges bound the depth
static void strike_out(Suppression *work, uint32_t number, Object kept) {
    BoxTree *tree = &work->tree;
    const TreeNode *node = &tree->nodes.items[number];
    if (node->is_joined || !may_hold_losers(work, node, kept))
        return;
    bool is_settled = true;
    if (node_is_leaf(node)) {
        for (const TreeBox *box = tree->boxes + node->first;
             box < tree->boxes + node->first + node->count; box++) {
            bool *own = &work->is_settled[box->number];
            *own = *own || loses(work, box->number, kept);
            is_settled &= *own;
        }
    } else {
        uint32_t children = box_tree_split(tree, number);
        for (uint32_t child = children; children && child < children + 2; child++) {
            strike_out(work, child, kept);
            is_settled &= tree->nodes.items[child].is_joined;
        }
    }
    tree->nodes.items[number].is_joined = is_settled;
}

static int compare_classes(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

// Each key has the class in its high 32 bits, and the box's index in its low 32 bits.
static void suppress_class(Suppression *work, const uint64_t *keys, uint32_t count, TreeBox *leaves,
                           bool *is_kept) {
    for (uint32_t i = 0; i < count; i++)
        leaves[i] = leaf_around((Object){.set = &work->ranked, .index = (uint32_t)keys[i]});
    bool is_planted = box_tree_plant(&work->tree, leaves, count);
    for (uint32_t i = 0; i < count && is_planted; i++) {
        uint32_t index = (uint32_t)keys[i];
        if (work->is_settled[index])
            continue;
        work->is_settled[index] = is_kept[index] = true;
        if (work->max_iou < 1)
            strike_out(work, 0, (Object){.set = &work->ranked, .index = index});
    }
}

bool suppress_boxes(ImageBoxes *image, OverlapChoice overlap, double max_iou, Report *report) {
    Boxes *boxes = &image->boxes;
    size_t count = boxes->count;
    Ranked *order = rank_by_score(boxes, report);
    Box *ranked = array_of_zeros(count, sizeof *ranked, report);
    uint64_t *keys = array_of_zeros(count, sizeof *keys, report);
    TreeBox *leaves = array_of_zeros(count, sizeof *leaves, report);
    bool *flags = array_of_zeros(count, 2, report);
    ImageBoxes best_first = {
        .list = image->list, .shape = image->shape, .boxes = {.items = ranked, .count = count}};
    Suppression work = {.is_settled = flags, .max_iou = (float)max_iou, .tree = {.report = report}};
    if (order && ranked && keys && leaves && flags) {
        bool *is_kept = flags + count, is_sorted = true;
        for (size_t i = 0; i < count; i++) {
            ranked[i] = boxes->items[order[i].index];
            keys[i] = (uint64_t)ranked[i].class_number << 32 | i;
            is_sorted &= !i || keys[i - 1] < keys[i];
        }
        if (!is_sorted)
            qsort(keys, count, sizeof *keys, compare_classes);
        silhouettes_open(&work.ranked, &best_first, max_iou < 1 ? overlap : OVERLAP_OF_BOXES,
                         report);
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && keys[end] >> 32 == keys[first] >> 32)
                end++;
            suppress_class(&work, keys + first, (uint32_t)(end - first), leaves, is_kept);
        }
        boxes->count = 0;
        for (size_t i = 0; i < count; i++)
            if (is_kept[i])
                boxes->items[boxes->count++] = ranked[i];
    }
    silhouettes_close(&work.ranked);
    free(order), free(ranked), free(keys), free(leaves), free(flags), free(work.tree.nodes.items);
    return !failed(report);
}
