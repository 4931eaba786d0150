#include "rects/box_tree.h"

enum {
    LEAF_BOXES = 8,
    // Boxes are prefetched this far ahead, since the hardware prefetcher stops at each page.
    LOOK_AHEAD = 32,
};

static void widen(int64_t *least, int64_t *greatest, int64_t value) {
    *least = value < *least ? value : *least;
    *greatest = value > *greatest ? value : *greatest;
}

static TreeNode node_over(const TreeBox *boxes, uint32_t first, uint32_t count, bool is_joined) {
    TreeNode node = {.low = {INT64_MAX, INT64_MAX, INT64_MAX, INT64_MAX},
                     .high = {INT64_MIN, INT64_MIN, INT64_MIN, INT64_MIN},
                     .min_width = INT64_MAX,
                     .min_height = INT64_MAX,
                     .first = first,
                     .count = count,
                     .is_joined = is_joined};
    for (uint32_t index = 0; index < count; index++) {
        const TreeBox *box = &boxes[first + index];
        __builtin_prefetch(box + min_size(LOOK_AHEAD, count - index));
#pragma GCC unroll 4
        for (size_t i = 0; i < EDGE_COUNT; i++)
            widen(&node.low[i], &node.high[i], box->edges[i]);
        widen(&node.min_width, &node.greatest_width, box->edges[2] - box->edges[0]);
        widen(&node.min_height, &node.greatest_height, box->edges[3] - box->edges[1]);
        if (box->weight > node.greatest_weight)
            node.greatest_weight = box->weight;
    }
    return node;
}

TreeBox tree_box(Area area, uint32_t number, uint32_t weight) {
    return (TreeBox){.edges = {area.left, area.top, area.right, area.bottom},
                     .number = number,
                     .weight = weight};
}

bool box_tree_plant(BoxTree *tree, TreeBox *boxes, uint32_t count) {
    tree->boxes = boxes;
    tree->nodes.count = 0;
    return ARRAY_APPEND(tree->nodes, node_over(boxes, 0, count, false), tree->report);
}

static size_t widest_edge(const TreeNode *node) {
    size_t widest = 0;
    for (size_t i = 1; i < EDGE_COUNT; i++)
        if (node->high[i] - node->low[i] > node->high[widest] - node->low[widest])
            widest = i;
    return widest;
}

bool node_is_point(const TreeNode *node) {
    size_t edge = widest_edge(node);
    return node->low[edge] == node->high[edge];
}

bool node_is_leaf(const TreeNode *node) {
    return node->count <= LEAF_BOXES || node_is_point(node);
}

// Splitting the widest range in half limits the depth to the number of bits in four edges, whatever
// the boxes are.
uint32_t box_tree_split(BoxTree *tree, uint32_t number) {
    TreeNode node = tree->nodes.items[number];
    if (node.children || !ARRAY_RESERVE(tree->nodes, 2, tree->report))
        return node.children;
    size_t edge = widest_edge(&node);
    int64_t middle = node.low[edge] + (node.high[edge] - node.low[edge]) / 2;
    // Swapping every box, whether it needs to move or not, is faster than a branch that cannot be
    // predicted.
    TreeBox *boxes = tree->boxes + node.first;
    uint32_t below = 0;
    for (uint32_t i = 0; i < node.count; i++) {
        __builtin_prefetch(&boxes[min_size(i + LOOK_AHEAD, node.count)]);
        TreeBox box = boxes[i];
        boxes[i] = boxes[below];
        boxes[below] = box;
        below += box.edges[edge] <= middle;
    }
    uint32_t children = (uint32_t)tree->nodes.count;
    TreeNode *nodes = tree->nodes.items;
    nodes[children] = node_over(tree->boxes, node.first, below, node.is_joined);
    nodes[children + 1] =
        node_over(tree->boxes, node.first + below, node.count - below, node.is_joined);
    tree->nodes.count += 2;
    return nodes[number].children = children;
}
