// Each box that is kept suppresses the boxes that overlap it too much. A tree over the boxes of its
// class finds them.
#include "rects/suppress.h"

#include <math.h>

#include "rects/box_tree.h"

enum {
    // The tree's edges are rounded outward to this many steps per pixel.
    STEPS_PER_PIXEL = 256,
};

typedef struct {
    const Box *boxes; // best first
    bool *is_settled;
    float max_iou;
    // A node's `is_joined` is set once all of its boxes are settled.
    BoxTree tree;
} Suppression;

// OpenCV compares in single precision, which decides the outcome for boxes right at the threshold.
static bool loses(const Box *box, const Box *kept, float max_iou) {
    double shared = shared_area(box, kept);
    return shared > 0 &&
           1 - (float)(1 - shared / (box_area(box) + box_area(kept) - shared)) > max_iou;
}

static int64_t in_steps(double edge, double (*rounded)(double)) {
    return (int64_t)rounded(fmin(fmax(edge * STEPS_PER_PIXEL, -0x1p60), 0x1p60));
}

static bool may_hold_losers(const TreeNode *node, const Box *kept, float max_iou) {
    const double step = 1.0 / STEPS_PER_PIXEL;
    double right = (double)node->high[2] * step, bottom = (double)node->high[3] * step;
    Box hull = {.left = (double)node->low[0] * step,
                .top = (double)node->low[1] * step,
                .right = right,
                .bottom = bottom};
    double shared = shared_area(&hull, kept);
    double largest = (double)node->greatest_width * (double)node->greatest_height * step * step;
    double least =
        node->min_width > 2 && node->min_height > 2
            ? (double)(node->min_width - 2) * (double)(node->min_height - 2) * step * step
            : 0;
    shared = shared < largest ? shared : largest;
    return shared > 0 && shared >= ((double)max_iou - 1e-6) *
                                       (box_area(kept) + (least > shared ? least - shared : 0));
}

// NOLINTNEXTLINE(misc-no-recursion): the bits of four edges bound the depth
static void strike_out(Suppression *work, uint32_t number, const Box *kept) {
    BoxTree *tree = &work->tree;
    const TreeNode *node = &tree->nodes.items[number];
    if (node->is_joined || !may_hold_losers(node, kept, work->max_iou))
        return;
    bool is_settled = true;
    if (node_is_leaf(node)) {
        for (const TreeBox *box = tree->boxes + node->first;
             box < tree->boxes + node->first + node->count; box++) {
            bool *own = &work->is_settled[box->number];
            *own = *own || loses(&work->boxes[box->number], kept, work->max_iou);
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
    for (uint32_t i = 0; i < count; i++) {
        const Box *box = &work->boxes[(uint32_t)keys[i]];
        leaves[i] = (TreeBox){.edges = {in_steps(box->left, floor), in_steps(box->top, floor),
                                        in_steps(box->right, ceil), in_steps(box->bottom, ceil)},
                              .number = (uint32_t)keys[i]};
    }
    bool is_planted = box_tree_plant(&work->tree, leaves, count);
    for (uint32_t i = 0; i < count && is_planted; i++) {
        uint32_t index = (uint32_t)keys[i];
        if (work->is_settled[index])
            continue;
        work->is_settled[index] = is_kept[index] = true;
        if (work->max_iou < 1)
            strike_out(work, 0, &work->boxes[index]);
    }
}

bool suppress_boxes(Boxes *boxes, double max_iou, Report *report) {
    size_t count = boxes->count;
    Ranked *order = rank_by_score(boxes, report);
    Box *ranked = array_of_zeros(count, sizeof *ranked, report);
    uint64_t *keys = array_of_zeros(count, sizeof *keys, report);
    TreeBox *leaves = array_of_zeros(count, sizeof *leaves, report);
    bool *flags = array_of_zeros(count, 2, report);
    Suppression work = {.boxes = ranked,
                        .is_settled = flags,
                        .max_iou = (float)max_iou,
                        .tree = {.report = report}};
    if (order && ranked && keys && leaves && flags) {
        bool *is_kept = flags + count, is_sorted = true;
        for (size_t i = 0; i < count; i++) {
            ranked[i] = boxes->items[order[i].index];
            keys[i] = (uint64_t)ranked[i].class_number << 32 | i;
            is_sorted &= !i || keys[i - 1] < keys[i];
        }
        if (!is_sorted)
            qsort(keys, count, sizeof *keys, compare_classes);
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
    free(order), free(ranked), free(keys), free(leaves), free(flags), free(work.tree.nodes.items);
    return !failed(report);
}
