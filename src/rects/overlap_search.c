#include "rects/overlap_search.h"

#include <math.h>

enum {
    MAX_PLAIN_MEMBERS = 32, // So few are measured sooner than a tree is made.
    STEPS_PER_PIXEL = 1 << 16,
    FARTHEST_STEP_BIT = 60,
};

// A bound is raised by this much, since it is rounded differently from the overlaps below it.
#define BOUND_MARGIN 1e-9

static int64_t step_of(double edge) {
    const double farthest = (double)((int64_t)1 << FARTHEST_STEP_BIT),
                 step = edge * STEPS_PER_PIXEL;
    return (int64_t)floor(step < -farthest ? -farthest : step > farthest ? farthest : step);
}

TreeBox leaf_around(Object object) {
    const Box *reach = reach_of(object);
    return (TreeBox){.edges = {step_of(reach->left), step_of(reach->top), step_of(reach->right),
                               step_of(reach->bottom)},
                     .number = object.index};
}

// Returns the place nearest to `wanted` that this edge of the node's boxes may have.
static double nearest_edge(const TreeNode *node, size_t edge, double wanted) {
    const int64_t farthest = (int64_t)1 << FARTHEST_STEP_BIT;
    double low = (double)node->low[edge] / STEPS_PER_PIXEL;
    double high = (double)(node->high[edge] + 1) / STEPS_PER_PIXEL;
    return wanted < low && node->low[edge] > -farthest    ? low
           : wanted > high && node->high[edge] < farthest ? high
                                                          : wanted;
}

// A box's IoU with another grows as any one of its edges comes nearer to the other's, so the
// nearest edges give the bound. Shapes and crowds are bounded only by the room that the node
// covers.
double overlap_bound(const TreeNode *node, const Silhouettes *set, Object object, bool are_crowds) {
    const Box *own = reach_of(object);
    Box nearest = {.left = nearest_edge(node, 0, own->left),
                   .top = nearest_edge(node, 1, own->top),
                   .right = nearest_edge(node, 2, own->right),
                   .bottom = nearest_edge(node, 3, own->bottom)};
    double shared = shared_area(&nearest, own);
    if (!(shared > 0))
        return 0;
    double whole = set->items || object.set->items || are_crowds
                       ? least_area_of(object)
                       : box_area(own) + box_area(&nearest) - shared;
    return (shared < whole ? shared / whole : 1) + BOUND_MARGIN;
}

static int compare_edges(const Box *a, const Box *b) {
    const double first[] = {a->left, a->top, a->right, a->bottom};
    const double second[] = {b->left, b->top, b->right, b->bottom};
    for (size_t i = 0; i < EDGE_COUNT; i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    return 0;
}

// Of boxes that are the same, the one that wins a tie comes first.
static int compare_members(const void *a, const void *b, void *boxes) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = compare_edges((const Box *)boxes + first, (const Box *)boxes + second);
    return order ? order : (first < second) - (first > second);
}

static void plant(OverlapSearch *search) {
    Silhouettes *set = search->set;
    Box *boxes = set->image->boxes.items;
    uint32_t *sorted = search->sorted = array_of_zeros(search->count, sizeof *sorted, set->report);
    TreeBox *leaves = array_of_zeros(search->count, sizeof *leaves, set->report);
    search->tree = (BoxTree){.boxes = leaves, .report = set->report};
    if (!sorted || !leaves)
        return;
    memcpy(sorted, search->members, search->count * sizeof *sorted);
    qsort_r(sorted, search->count, sizeof *sorted, compare_members, boxes);
    uint32_t count = 0;
    for (uint32_t i = 0; i < search->count; i++) {
        if (!i || set->items || compare_edges(&boxes[sorted[i - 1]], &boxes[sorted[i]])) {
            leaves[count] = leaf_around((Object){.set = set, .index = sorted[i]});
            leaves[count++].number = i;
        }
        leaves[count - 1].weight = i + 1;
    }
    box_tree_plant(&search->tree, leaves, count);
}

static bool is_taken(const OverlapSearch *search, uint32_t index) {
    return search->is_taken && search->is_taken[index];
}

static void measure(const OverlapSearch *search, uint32_t index, Object object, Overlapping *best) {
    double overlap = overlap_of(object, (Object){.set = search->set, .index = index},
                                search->are_crowds, best->overlap);
    if (overlap > best->overlap ||
        (overlap == best->overlap && (best->index == NO_NAME || index > best->index)))
        *best = (Overlapping){.index = index, .overlap = overlap};
}

// Returns whether all of the node's objects are taken.
static bool search_leaves(OverlapSearch *search, const TreeNode *node, Object object,
                          Overlapping *best) {
    bool are_taken = true;
    for (TreeBox *leaf = search->tree.boxes + node->first, *end = leaf + node->count; leaf < end;
         leaf++) {
        while (leaf->number < leaf->weight && is_taken(search, search->sorted[leaf->number]))
            leaf->number++;
        if (leaf->number < leaf->weight) {
            measure(search, search->sorted[leaf->number], object, best);
            are_taken = false;
        }
    }
    return are_taken;
}

// A node's `is_joined` is set once all of its objects are seen to be taken.
// NOLINTNEXTLINE(misc-no-recursion): the bits of four edges bound the depth
static void search_node(OverlapSearch *search, uint32_t number, Object object, Overlapping *best) {
    BoxTree *tree = &search->tree;
    if (node_is_leaf(&tree->nodes.items[number])) {
        TreeNode *node = &tree->nodes.items[number];
        node->is_joined = search_leaves(search, node, object, best);
        return;
    }
    uint32_t children = box_tree_split(tree, number);
    if (!children)
        return;
    double bounds[2];
    for (uint32_t i = 0; i < 2; i++) {
        const TreeNode *child = &tree->nodes.items[children + i];
        bounds[i] =
            child->is_joined ? 0 : overlap_bound(child, search->set, object, search->are_crowds);
    }
    uint32_t likelier = bounds[1] > bounds[0];
    for (uint32_t i = 0; i < 2 && !(search->are_crowds && best->overlap >= 1); i++)
        if (bounds[i ^ likelier] >= best->overlap)
            search_node(search, children + (i ^ likelier), object, best);
    TreeNode *nodes = tree->nodes.items;
    nodes[number].is_joined = nodes[children].is_joined && nodes[children + 1].is_joined;
}

Overlapping most_overlapping(OverlapSearch *search, Object object, double least) {
    Overlapping best = {.index = NO_NAME, .overlap = least};
    if (search->count <= MAX_PLAIN_MEMBERS) {
        for (size_t i = 0; i < search->count; i++)
            if (!is_taken(search, search->members[i]))
                measure(search, search->members[i], object, &best);
    } else {
        if (!search->tree.report)
            plant(search);
        if (!failed(search->tree.report))
            search_node(search, 0, object, &best);
    }
    best.overlap = best.index == NO_NAME ? 0 : best.overlap;
    return best;
}

void overlap_search_release(OverlapSearch *search) {
    if (!search->tree.report)
        return;
    free(search->sorted);
    free(search->tree.boxes);
    free(search->tree.nodes.items);
}
