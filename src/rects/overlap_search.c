// A tree over the edges of the objects rules out those that lie elsewhere. Edges say little about
// shapes that lie on top of each other, so those get a second tree, over their overlaps with four
// of them. One minus the IoU obeys the triangle inequality, so two shapes can be alike only if each
// of the four overlaps them about equally.
#include "rects/overlap_search.h"

#include <math.h>

enum {
    MAX_PLAIN_MEMBERS = 32,   // So few are measured sooner than a tree is made.
    STEPS_PER_UNIT = 1 << 16, // A tree has this many steps to a pixel, or to an overlap of 1.
};

#define FARTHEST_STEP ((int64_t)1 << 60)
// A bound is raised by this much, since it is rounded differently from the overlaps below it.
#define BOUND_MARGIN 1e-9

typedef struct Pile {
    BoxTree tree; // Its leaves are those of the node. Their edges are overlaps with the pivots.
    Object pivots[EDGE_COUNT];
    SilhouetteKind kind; // Unless all have one kind of shape, it is SILHOUETTE_BOX, and the leaves
                         // keep their edges.
} Pile;

typedef struct {
    OverlapSearch *search;
    Object object;
    Overlapping best; // With a visitor, this stays at the least overlap that counts.
    OverlapVisitor visit;
    void *context;
    const Pile *pile; // This is set while the search is inside one.
    double pivot_overlaps[EDGE_COUNT];
} Query;

static int64_t step_of(double value) {
    const double farthest = (double)FARTHEST_STEP, step = value * STEPS_PER_UNIT;
    return (int64_t)floor(step < -farthest ? -farthest : step > farthest ? farthest : step);
}

// Returns the value nearest to `wanted` that this edge of the node's leaves may have.
static double nearest_edge(const TreeNode *node, size_t edge, double wanted) {
    double low =
        node->low[edge] > -FARTHEST_STEP ? (double)node->low[edge] / STEPS_PER_UNIT : -INFINITY;
    double high = node->high[edge] < FARTHEST_STEP ? (double)(node->high[edge] + 1) / STEPS_PER_UNIT
                                                   : INFINITY;
    wanted = wanted < low ? low : wanted;
    return wanted > high ? high : wanted;
}

// A box's IoU with another grows as any one of its edges comes nearer to the other's, so the
// nearest edges give the bound. Shapes and crowds are bounded only by the room that the node
// covers.
static double bound_by_edges(const Query *query, const TreeNode *node) {
    const Box *own = reach_of(query->object);
    Box nearest = {.left = nearest_edge(node, 0, own->left),
                   .top = nearest_edge(node, 1, own->top),
                   .right = nearest_edge(node, 2, own->right),
                   .bottom = nearest_edge(node, 3, own->bottom)};
    double shared = shared_area(&nearest, own);
    if (!(shared > 0))
        return 0;
    double whole =
        query->search->set->items || query->object.set->items || query->search->are_crowds
            ? least_area_of(query->object)
            : box_area(own) + box_area(&nearest) - shared;
    return (shared < whole ? shared / whole : 1) + BOUND_MARGIN;
}

static double bound_by_pivots(const Query *query, const TreeNode *node) {
    double distance = 0;
    for (size_t i = 0; i < EDGE_COUNT && kind_of(query->object) == query->pile->kind; i++) {
        double own = query->pivot_overlaps[i], gap = fabs(nearest_edge(node, i, own) - own);
        distance = gap > distance ? gap : distance;
    }
    return 1 - distance + BOUND_MARGIN;
}

// Returns a number that no overlap with the node's free objects exceeds. A node's `is_joined` is
// set once all of its objects are seen to be taken.
static double bound_of(const Query *query, const TreeNode *node) {
    if (node->is_joined)
        return 0;
    return query->pile && query->pile->kind != SILHOUETTE_BOX ? bound_by_pivots(query, node)
                                                              : bound_by_edges(query, node);
}

// Of objects that are the same, the one that wins a tie comes first.
static int compare_members(const void *a, const void *b, void *set) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    int order = compare_objects(set, first, second);
    return order ? order : (first < second) - (first > second);
}

// Objects that are the same share a leaf if only the best is wanted, since no bound tells them
// apart.
static void plant(OverlapSearch *search, bool shares_leaves) {
    Silhouettes *set = search->set;
    uint32_t *sorted = search->sorted = array_of_zeros(search->count, sizeof *sorted, set->report);
    TreeBox *leaves = array_of_zeros(search->count, sizeof *leaves, set->report);
    search->tree = (BoxTree){.boxes = leaves, .report = set->report};
    if (set->items && !search->are_crowds)
        search->piles = array_of_zeros(search->count, sizeof(Pile *), set->report);
    if (!sorted || !leaves)
        return;
    memcpy(sorted, search->members, search->count * sizeof *sorted);
    if (shares_leaves)
        qsort_r(sorted, search->count, sizeof *sorted, compare_members, set);
    uint32_t count = 0;
    for (uint32_t i = 0; i < search->count; i++) {
        const Box *reach = reach_of((Object){.set = set, .index = sorted[i]});
        if (!i || !shares_leaves || compare_objects(set, sorted[i - 1], sorted[i]))
            leaves[count++] = (TreeBox){.edges = {step_of(reach->left), step_of(reach->top),
                                                  step_of(reach->right), step_of(reach->bottom)},
                                        .number = i};
        leaves[count - 1].weight = i + 1;
    }
    box_tree_plant(&search->tree, leaves, count);
}

// Returns whether the node is large, and some point lies within the reaches of all its objects.
static bool is_piled_up(const TreeNode *node) {
    return node->count > MAX_PLAIN_MEMBERS && node->high[0] < node->low[2] &&
           node->high[1] < node->low[3];
}

static Object object_at(const OverlapSearch *search, const TreeBox *leaf) {
    return (Object){.set = search->set, .index = search->sorted[leaf->weight - 1]};
}

// Each pivot after the first is the shape that is least like those before it.
static void make_pile(const OverlapSearch *search, const TreeNode *node, Pile *pile) {
    TreeBox *leaves = search->tree.boxes + node->first, *end = leaves + node->count, *next = leaves;
    pile->kind = kind_of(object_at(search, leaves));
    for (const TreeBox *leaf = leaves; leaf < end; leaf++)
        if (kind_of(object_at(search, leaf)) != pile->kind)
            pile->kind = SILHOUETTE_BOX;
    for (size_t i = 0; i < EDGE_COUNT && pile->kind != SILHOUETTE_BOX; i++) {
        pile->pivots[i] = object_at(search, next);
        int64_t least_likeness = INT64_MAX;
        for (TreeBox *leaf = leaves; leaf < end; leaf++) {
            leaf->edges[i] =
                step_of(overlap_of(object_at(search, leaf), pile->pivots[i], false, 0));
            int64_t likeness = 0;
            for (size_t k = 0; k <= i; k++)
                likeness = leaf->edges[k] > likeness ? leaf->edges[k] : likeness;
            if (likeness < least_likeness)
                least_likeness = likeness, next = leaf;
        }
    }
    pile->tree.report = search->tree.report;
    box_tree_plant(&pile->tree, leaves, node->count);
}

static bool is_taken(const OverlapSearch *search, uint32_t index) {
    return search->is_taken && search->is_taken[index];
}

static void measure(Query *query, uint32_t index) {
    Overlapping *best = &query->best;
    Object other = {.set = query->search->set, .index = index};
    Overlapping found = {
        .index = index,
        .overlap = overlap_of(query->object, other, query->search->are_crowds, best->overlap)};
    if (!(found.overlap >= best->overlap))
        return;
    if (query->visit)
        query->visit(query->context, found);
    else if (found.overlap > best->overlap || best->index == NO_NAME || index > best->index)
        *best = found;
}

// This is far quicker than measuring two shapes.
static bool pivots_rule_out(const Query *query, const TreeBox *leaf) {
    if (!query->pile || query->pile->kind == SILHOUETTE_BOX ||
        query->pile->kind != kind_of(query->object))
        return false;
    double max_gap = 1 - query->best.overlap + 1.0 / STEPS_PER_UNIT + BOUND_MARGIN;
    bool is_far = false;
    for (size_t i = 0; i < EDGE_COUNT; i++)
        is_far |=
            fabs((double)leaf->edges[i] / STEPS_PER_UNIT - query->pivot_overlaps[i]) > max_gap;
    return is_far;
}

// This and the next two return whether all of the node's objects are taken.
static bool search_leaves(Query *query, TreeBox *leaves, uint32_t count) {
    const OverlapSearch *search = query->search;
    bool are_taken = true;
    for (TreeBox *leaf = leaves; leaf < leaves + count; leaf++) {
        while (leaf->number < leaf->weight && is_taken(search, search->sorted[leaf->number]))
            leaf->number++;
        if (leaf->number == leaf->weight)
            continue;
        if (!pivots_rule_out(query, leaf))
            measure(query, search->sorted[leaf->number]);
        are_taken &= query->visit && is_taken(search, search->sorted[leaf->number]);
    }
    return are_taken;
}

static bool search_node(Query *query, BoxTree *tree, uint32_t number);

// NOLINTNEXTLINE(misc-no-recursion): a pile has no piles in it
static bool search_pile(Query *query, const TreeNode *node) {
    OverlapSearch *search = query->search;
    Pile **pile = &search->piles[node->first];
    if (!*pile && (*pile = array_of_zeros(1, sizeof **pile, search->tree.report)))
        make_pile(search, node, *pile);
    if (!*pile || !(*pile)->tree.nodes.items)
        return false;
    query->pile = *pile;
    for (size_t i = 0; i < EDGE_COUNT && (*pile)->kind != SILHOUETTE_BOX; i++)
        query->pivot_overlaps[i] = overlap_of(query->object, (*pile)->pivots[i], false, 0);
    bool are_taken = search_node(query, &(*pile)->tree, 0);
    query->pile = NULL;
    return are_taken;
}

// NOLINTNEXTLINE(misc-no-recursion): the bits of four edges bound the depth
static bool search_node(Query *query, BoxTree *tree, uint32_t number) {
    TreeNode *node = &tree->nodes.items[number];
    if (query->search->piles && !query->pile && is_piled_up(node))
        return node->is_joined = search_pile(query, node);
    if (!node->children && node_is_leaf(node))
        return node->is_joined = search_leaves(query, tree->boxes + node->first, node->count);
    uint32_t children = node->children ? node->children : box_tree_split(tree, number);
    if (!children)
        return false;
    const double bounds[] = {bound_of(query, &tree->nodes.items[children]),
                             bound_of(query, &tree->nodes.items[children + 1])};
    uint32_t likelier = bounds[1] > bounds[0];
    for (uint32_t i = 0; i < 2 && !(query->search->are_crowds && query->best.overlap >= 1); i++)
        if (bounds[i ^ likelier] >= query->best.overlap)
            search_node(query, tree, children + (i ^ likelier));
    TreeNode *nodes = tree->nodes.items;
    return nodes[number].is_joined = nodes[children].is_joined && nodes[children + 1].is_joined;
}

static void run_query(Query *query) {
    OverlapSearch *search = query->search;
    if (search->count <= MAX_PLAIN_MEMBERS) {
        for (size_t i = 0; i < search->count; i++)
            if (!is_taken(search, search->members[i]))
                measure(query, search->members[i]);
        return;
    }
    if (!search->tree.report)
        plant(search, !query->visit);
    if (search->tree.nodes.items && !failed(search->tree.report))
        search_node(query, &search->tree, 0);
}

Overlapping most_overlapping(OverlapSearch *search, Object object, double least) {
    Query query = {
        .search = search, .object = object, .best = {.index = NO_NAME, .overlap = least}};
    run_query(&query);
    return query.best.index == NO_NAME ? (Overlapping){.index = NO_NAME} : query.best;
}

void visit_overlapping(OverlapSearch *search, Object object, double least, OverlapVisitor visit,
                       void *context) {
    run_query(&(Query){.search = search,
                       .object = object,
                       .best.overlap = least,
                       .visit = visit,
                       .context = context});
}

void overlap_search_release(OverlapSearch *search) {
    if (!search->tree.report)
        return;
    for (size_t i = 0; search->piles && i < search->count; i++) {
        if (search->piles[i])
            free(search->piles[i]->tree.nodes.items);
        free(search->piles[i]);
    }
    free((void *)search->piles);
    free(search->sorted);
    free(search->tree.boxes);
    free(search->tree.nodes.items);
}
