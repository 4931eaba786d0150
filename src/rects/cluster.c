// Pairs of tree nodes are compared, not pairs of boxes. A pair is done with once its ranges show
// that no two of its boxes are alike, that all are, or that all are linked already.
#include "rects/cluster.h"

enum {
    PREFETCHED_BOXES = 64,
};

typedef struct {
    BoxTree *tree;
    double eps;
    uint32_t *parents;
} Linker;

static int64_t lesser(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t greater(int64_t a, int64_t b) {
    return a > b ? a : b;
}

// Compares in OpenCV's order of operations. The reach never shrinks as a side grows, so bounds on
// the sides also bound the reach.
static bool is_within_reach(const Linker *linker, int64_t distance, int64_t width, int64_t height) {
    return (double)distance <= linker->eps * (double)(width + height) * 0.5;
}

static bool are_alike(const Linker *linker, const int64_t *a, const int64_t *b) {
    int64_t distance = 0;
    for (size_t i = 0; i < EDGE_COUNT; i++)
        distance = greater(distance, llabs(a[i] - b[i]));
    return is_within_reach(linker, distance, lesser(a[2] - a[0], b[2] - b[0]),
                           lesser(a[3] - a[1], b[3] - b[1]));
}

static bool some_may_be_alike(const Linker *linker, const TreeNode *a, const TreeNode *b) {
    int64_t gap = 0;
    for (size_t i = 0; i < EDGE_COUNT; i++)
        gap = greater(gap, greater(a->low[i] - b->high[i], b->low[i] - a->high[i]));
    return is_within_reach(linker, gap, lesser(a->greatest_width, b->greatest_width),
                           lesser(a->greatest_height, b->greatest_height));
}

static bool all_are_alike(const Linker *linker, const TreeNode *a, const TreeNode *b) {
    int64_t span = 0;
    for (size_t i = 0; i < EDGE_COUNT; i++)
        span = greater(span, greater(a->high[i] - b->low[i], b->high[i] - a->low[i]));
    return is_within_reach(linker, span, lesser(a->min_width, b->min_width),
                           lesser(a->min_height, b->min_height));
}

uint32_t first_of_cluster(uint32_t *parents, uint32_t number) {
    while (parents[number] != number)
        number = parents[number] = parents[parents[number]];
    return number;
}

static uint32_t cluster_at(const Linker *linker, uint32_t index) {
    return first_of_cluster(linker->parents, linker->tree->boxes[index].number);
}

static void link_boxes_at(const Linker *linker, uint32_t a, uint32_t b) {
    uint32_t first = cluster_at(linker, a), second = cluster_at(linker, b);
    linker->parents[first > second ? first : second] = first > second ? second : first;
}

static void join(const Linker *linker, TreeNode *node) {
    for (uint32_t i = 1; i < node->count && !node->is_joined; i++)
        link_boxes_at(linker, node->first, node->first + i);
    node->is_joined = true;
}

static bool are_joined(const Linker *linker, const TreeNode *a, const TreeNode *b) {
    return a->is_joined && b->is_joined &&
           cluster_at(linker, a->first) == cluster_at(linker, b->first);
}

// A large leaf holds many copies of one box. Once they are linked, the first can stand for all.
static uint32_t end_of_distinct(const TreeNode *leaf) {
    return leaf->first + (leaf->is_joined && node_is_point(leaf) ? 1 : leaf->count);
}

static void link_leaves(const Linker *linker, const TreeNode *a, const TreeNode *b) {
    const TreeBox *boxes = linker->tree->boxes;
    uint32_t a_end = end_of_distinct(a), b_end = end_of_distinct(b);
    for (uint32_t i = a->first; i < a_end; i++)
        for (uint32_t j = a == b ? i + 1 : b->first; j < b_end; j++)
            if (are_alike(linker, boxes[i].edges, boxes[j].edges))
                link_boxes_at(linker, i, j);
}

static void link_between(const Linker *linker, uint32_t first, uint32_t second) {
    TreeNode *a = &linker->tree->nodes.items[first], *b = &linker->tree->nodes.items[second];
    if (!some_may_be_alike(linker, a, b) || are_joined(linker, a, b))
        return;
    if (all_are_alike(linker, a, b)) {
        join(linker, a);
        join(linker, b);
        link_boxes_at(linker, a->first, b->first);
        return;
    }
    bool a_is_leaf = node_is_leaf(a), b_is_leaf = node_is_leaf(b);
    if (a_is_leaf && b_is_leaf) {
        link_leaves(linker, a, b);
        return;
    }
    bool splits_a = b_is_leaf || (!a_is_leaf && a->count >= b->count);
    uint32_t children = box_tree_split(linker->tree, splits_a ? first : second);
    if (!children)
        return;
    uint32_t other = splits_a ? second : first;
    link_between(linker, children, other);
    link_between(linker, children + 1, other);
    TreeNode *nodes = linker->tree->nodes.items;
    nodes[splits_a ? first : second].is_joined |=
        are_joined(linker, &nodes[children], &nodes[children + 1]);
}

// Neighbours have unrelated numbers, so in a long list each one's parent is a cache miss.
static void prefetch_parents(const Linker *linker, const TreeNode *node) {
    for (uint32_t i = 0; i < node->count && node->count <= PREFETCHED_BOXES; i++)
        __builtin_prefetch(&linker->parents[linker->tree->boxes[node->first + i].number]);
}

static void link_within(const Linker *linker, uint32_t number) {
    TreeNode *node = &linker->tree->nodes.items[number];
    prefetch_parents(linker, node);
    if (all_are_alike(linker, node, node)) {
        join(linker, node);
    } else if (node_is_leaf(node)) {
        link_leaves(linker, node, node);
        node->is_joined = true;
        for (uint32_t i = 1; i < node->count; i++)
            node->is_joined &=
                cluster_at(linker, node->first + i) == cluster_at(linker, node->first);
    } else {
        uint32_t children = box_tree_split(linker->tree, number);
        if (!children)
            return;
        link_within(linker, children);
        link_within(linker, children + 1);
        link_between(linker, children, children + 1);
        TreeNode *nodes = linker->tree->nodes.items;
        nodes[number].is_joined = are_joined(linker, &nodes[children], &nodes[children + 1]);
    }
}

void link_alike_boxes(BoxTree *tree, double eps, uint32_t *parents) {
    link_within(&(Linker){.tree = tree, .eps = eps, .parents = parents}, 0);
}
