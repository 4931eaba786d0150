#include "rects/bounds_tree.h"

enum {
    LEAF_ITEMS = 8,
};

static size_t item_at(const BoundsTree *tree, size_t place) {
    return tree->order ? tree->order[place] : place;
}

static bool add_nodes(BoundsTree *tree, const void *items, BoundsOf bounds_of, Report *report) {
    tree->leaves = 1;
    while (tree->leaves * LEAF_ITEMS < tree->count)
        tree->leaves *= 2;
    Bounds *nodes = tree->nodes = array_of_zeros(2 * tree->leaves, sizeof *nodes, report);
    if (!nodes)
        return false;
    Bounds *leaves = nodes + tree->leaves;
    for (size_t i = 0; i < tree->leaves; i++)
        leaves[i] = EMPTY_BOUNDS;
    for (size_t i = 0; i < tree->count; i++)
        leaves[i / LEAF_ITEMS] =
            joined_bounds(leaves[i / LEAF_ITEMS], bounds_of(items, item_at(tree, i)));
    for (size_t i = tree->leaves - 1; i > 0; i--)
        nodes[i] = joined_bounds(nodes[2 * i], nodes[2 * i + 1]);
    return true;
}

bool bounds_tree_of_chain(BoundsTree *tree, const void *items, size_t count, BoundsOf bounds_of,
                          Report *report) {
    *tree = (BoundsTree){.count = count};
    return add_nodes(tree, items, bounds_of, report);
}

// Returns the pixel at the middle of the bounds, with a zero after each of its bits.
static uint64_t spread_middle(Bounds bounds, size_t axis) {
    double middle = bounds.from[axis] / 2 + bounds.to[axis] / 2;
    uint64_t bits = (uint64_t)fmin(fmax(middle + 0x1p31, 0), UINT32_MAX);
    bits = (bits | bits << 16) & 0x0000ffff0000ffff;
    bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits << 2) & 0x3333333333333333;
    return (bits | bits << 1) & 0x5555555555555555;
}

static int compare_keys(const void *a, const void *b, void *keys) {
    uint64_t first = ((const uint64_t *)keys)[*(const uint32_t *)a],
             second = ((const uint64_t *)keys)[*(const uint32_t *)b];
    return (first > second) - (first < second);
}

// Items are sorted along a Z-order curve, which keeps most neighbours together.
bool bounds_tree_of_scatter(BoundsTree *tree, const void *items, size_t count, BoundsOf bounds_of,
                            Report *report) {
    *tree = (BoundsTree){.count = count, .order = array_of_zeros(count, sizeof(uint32_t), report)};
    uint64_t *keys = tree->order ? array_of_zeros(count, sizeof *keys, report) : NULL;
    if (!keys)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        Bounds bounds = bounds_of(items, i);
        keys[i] = spread_middle(bounds, 0) | spread_middle(bounds, 1) << 1;
        tree->order[i] = i;
    }
    qsort_r(tree->order, count, sizeof *tree->order, compare_keys, keys);
    free(keys);
    return add_nodes(tree, items, bounds_of, report);
}

void bounds_tree_release(BoundsTree *tree) {
    free(tree->nodes);
    free(tree->order);
    *tree = (BoundsTree){0};
}

void bounds_tree_walk(const BoundsTree *tree, Bounds window, RangeVisitor visit, void *context) {
    size_t node = 1, places = tree->leaves * LEAF_ITEMS;
    for (size_t first = 0; first < tree->count;) {
        bool is_near = bounds_touch(tree->nodes[node], window);
        if (is_near && node < tree->leaves) {
            node *= 2, places /= 2;
            continue;
        }
        visit(context, first, min_size(first + places, tree->count), is_near);
        first += places;
        for (node++; node % 2 == 0; node /= 2)
            places *= 2;
    }
}

typedef struct {
    const BoundsTree *tree;
    ItemNumbers *found;
    Report *report;
} Search;

static void add_near_items(void *context, size_t first, size_t end, bool is_near) {
    const Search *search = context;
    ItemNumbers *found = search->found;
    if (is_near && ARRAY_RESERVE(*found, end - first, search->report))
        for (size_t i = first; i < end; i++)
            found->items[found->count++] = (uint32_t)item_at(search->tree, i);
}

bool bounds_tree_find(const BoundsTree *tree, Bounds window, ItemNumbers *found, Report *report) {
    found->count = 0;
    bounds_tree_walk(tree, window, add_near_items,
                     &(Search){.tree = tree, .found = found, .report = report});
    return !failed(report);
}

void sort_item_numbers(ItemNumbers *numbers) {
    if (numbers->count)
        qsort(numbers->items, numbers->count, sizeof *numbers->items, compare_u32);
}
