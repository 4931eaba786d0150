#include "rects/group.h"

#include <math.h>

#include "rects/cluster.h"

enum {
    LOOK_AHEAD = 16,
    DISTRICT_BOXES = 256,
    FEW_MEMBERS = 3,
};

// This margin is wider than the distance between any two edges.
#define WIDEST_MARGIN 0x1p58

typedef struct {
    RectList *rects;
    double eps;
    BoxTree tree;
    TreeBox *boxes;
    uint32_t *parents;
} Grouping;

static int compare_classes(const void *a, const void *b, void *context) {
    const Rect *rects = context;
    uint32_t first = rects[((const TreeBox *)a)->number].class_number;
    uint32_t second = rects[((const TreeBox *)b)->number].class_number;
    return (first > second) - (first < second);
}

// Plants a tree over the boxes of each class in turn, and calls `visit` with it.
static void for_each_class(Grouping *grouping, void (*visit)(Grouping *)) {
    Rect *rects = grouping->rects->items;
    TreeBox *boxes = grouping->boxes;
    uint32_t count = (uint32_t)grouping->rects->count;
    for (uint32_t i = 1; i < count; i++)
        if (compare_classes(&boxes[i - 1], &boxes[i], rects) > 0) {
            qsort_r(boxes, count, sizeof *boxes, compare_classes, rects);
            break;
        }
    for (uint32_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && !compare_classes(&boxes[first], &boxes[end], rects);)
            end++;
        if (box_tree_plant(&grouping->tree, boxes + first, end - first))
            visit(grouping);
    }
}

static void link_class(Grouping *grouping) {
    link_alike_boxes(&grouping->tree, grouping->eps, grouping->parents);
}

static int64_t average(double sum, uint32_t members) {
    return llrintf((float)sum * (1.0f / (float)members));
}

typedef struct {
    // These sums are exact up to 2^53, far beyond where the f32 average loses precision.
    double x, y, width, height;
} BoxSums;

// Leaves one rectangle for each cluster that is large enough.
static void average_clusters(Grouping *grouping, uint32_t min_neighbors) {
    RectList *list = grouping->rects;
    Rect *rects = list->items;
    uint32_t *cluster_of = grouping->parents, clusters = 0;
    // A parent has a lower number than its child, so its cluster's index is known by then.
    for (uint32_t i = 0; i < list->count; i++)
        cluster_of[i] = cluster_of[i] == i ? clusters++ : cluster_of[cluster_of[i]];
    BoxSums *sums = array_of_zeros(clusters, sizeof *sums, grouping->tree.report);
    if (!sums)
        return;

    for (uint32_t i = 0, started = 0; i < list->count; i++) {
        // Members come in any order, so in a long list each group is a cache miss.
        uint32_t coming = cluster_of[min_size(i + LOOK_AHEAD, list->count - 1)];
        __builtin_prefetch(&sums[coming]);
        __builtin_prefetch(&rects[coming].members);
        Rect member = rects[i], *group = &rects[cluster_of[i]];
        BoxSums *sum = &sums[cluster_of[i]];
        sum->x += (double)member.area.left;
        sum->y += (double)member.area.top;
        sum->width += (double)(member.area.right - member.area.left);
        sum->height += (double)(member.area.bottom - member.area.top);
        if (cluster_of[i] == started) {
            rects[started++] = member;
            continue;
        }
        group->members++;
        group->score = fmax(group->score, member.score);
        group->track = group->track == member.track ? member.track : NO_TRACK;
    }

    list->count = 0;
    for (uint32_t i = 0; i < clusters; i++) {
        uint32_t members = rects[i].members;
        int64_t x = average(sums[i].x, members), y = average(sums[i].y, members);
        rects[i].area =
            (Area){x, y, x + average(sums[i].width, members), y + average(sums[i].height, members)};
        if (members > min_neighbors)
            rects[list->count++] = rects[i];
    }
    free(sums);
}

static Area grown(Area area, double eps) {
    int64_t dx = llrint(fmin((double)(area.right - area.left) * eps, WIDEST_MARGIN));
    int64_t dy = llrint(fmin((double)(area.bottom - area.top) * eps, WIDEST_MARGIN));
    return (Area){area.left - dx, area.top - dy, area.right + dx, area.bottom + dy};
}

static bool holds(const int64_t *low, const int64_t *high, Area area) {
    return low[0] <= area.left && low[1] <= area.top && high[2] >= area.right &&
           high[3] >= area.bottom;
}

// Returns whether `area` lies within a box whose weight is above `weight`, other than the box
// numbered `own`.
static bool is_held(BoxTree *tree, uint32_t number, Area area, uint32_t weight, uint32_t own) {
    const TreeNode *node = &tree->nodes.items[number];
    if (node->greatest_weight <= weight || !holds(node->low, node->high, area))
        return false;
    if (!node_is_leaf(node)) {
        uint32_t children = box_tree_split(tree, number);
        return children && (is_held(tree, children, area, weight, own) ||
                            is_held(tree, children + 1, area, weight, own));
    }
    for (uint32_t i = node->first; i < node->first + node->count; i++) {
        const TreeBox *box = &tree->boxes[i];
        if (box->weight > weight && box->number != own && holds(box->edges, box->edges, area))
            return true;
    }
    return false;
}

// Puts neighbours side by side, so that searching for one after another stays in the cache.
static void split_into_districts(BoxTree *tree, uint32_t number) {
    const TreeNode *node = &tree->nodes.items[number];
    if (node->count <= DISTRICT_BOXES || node_is_leaf(node))
        return;
    uint32_t children = box_tree_split(tree, number);
    for (uint32_t i = 0; i < 2 && children; i++)
        split_into_districts(tree, children + i);
}

// The tree keeps its own copy of the weights, so a cluster that is dropped still drops others.
static void drop_inner_clusters(Grouping *grouping) {
    BoxTree *tree = &grouping->tree;
    split_into_districts(tree, 0);
    uint32_t count = tree->nodes.items[0].count, *numbers = grouping->parents;
    for (uint32_t i = 0; i < count; i++)
        // The numbers are copied because searches reorder the boxes.
        numbers[i] = tree->boxes[i].number;
    for (uint32_t i = 0; i < count; i++) {
        __builtin_prefetch(&grouping->rects->items[numbers[min_size(i + 1, count - 1)]]);
        Rect *rect = &grouping->rects->items[numbers[i]];
        uint32_t to_beat = rect->members < FEW_MEMBERS ? 0 : rect->members;
        if (is_held(tree, 0, rect->area, to_beat, numbers[i]))
            rect->members = 0;
    }
}

static void group(Grouping *grouping, uint32_t min_neighbors) {
    RectList *list = grouping->rects;
    Rect *rects = list->items;
    for (uint32_t i = 0; i < list->count; i++) {
        grouping->boxes[i] = tree_box(rects[i].area, i, 1);
        grouping->parents[i] = i;
    }
    for_each_class(grouping, link_class);
    average_clusters(grouping, min_neighbors);

    for (uint32_t i = 0; i < list->count; i++)
        grouping->boxes[i] = tree_box(grown(rects[i].area, grouping->eps), i, rects[i].members);
    for_each_class(grouping, drop_inner_clusters);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (rects[i].members)
            rects[kept++] = rects[i];
    list->count = kept;
}

bool group_rects(RectList *rects, uint32_t min_neighbors, double eps, Report *report) {
    if (min_neighbors == 0)
        return true;
    Grouping grouping = {.rects = rects,
                         .eps = eps,
                         .tree = {.report = report},
                         .boxes = array_of_zeros(rects->count, sizeof *grouping.boxes, report),
                         .parents = array_of_zeros(rects->count, sizeof *grouping.parents, report)};
    if (grouping.boxes && grouping.parents)
        group(&grouping, min_neighbors);
    free(grouping.tree.nodes.items);
    free(grouping.boxes);
    free(grouping.parents);
    return !failed(report);
}
