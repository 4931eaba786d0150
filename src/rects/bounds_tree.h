// Finds the items whose bounds may touch a window, without looking at all of them.
#pragma once

#include <math.h>

#include "base/array.h"

// In each array, index 0 is x and index 1 is y. Both ends belong to the bounds.
typedef struct {
    double from[2], to[2];
} Bounds;

#define EMPTY_BOUNDS ((Bounds){{INFINITY, INFINITY}, {-INFINITY, -INFINITY}})

static inline Bounds bounds_of_point(double x, double y) {
    return (Bounds){{x, y}, {x, y}};
}

static inline Bounds joined_bounds(Bounds a, Bounds b) {
    for (size_t axis = 0; axis < 2; axis++) {
        a.from[axis] = b.from[axis] < a.from[axis] ? b.from[axis] : a.from[axis];
        a.to[axis] = b.to[axis] > a.to[axis] ? b.to[axis] : a.to[axis];
    }
    return a;
}

static inline bool bounds_touch(Bounds a, Bounds b) {
    return a.from[0] <= b.to[0] && b.from[0] <= a.to[0] && a.from[1] <= b.to[1] &&
           b.from[1] <= a.to[1];
}

// Each node has the bounds of a range of places, and its two children halve that range. It does not
// change once it is built, so threads may share it.
typedef struct {
    size_t count, leaves;
    Bounds *nodes;   // The root is node 1, and the children of node n are 2n and 2n + 1.
    uint32_t *order; // This is the item at each place, or NULL if the items keep their order.
} BoundsTree;

typedef Bounds (*BoundsOf)(const void *items, size_t index);

// Builds a tree over items that follow each other closely, as the points of an outline do.
bool bounds_tree_of_chain(BoundsTree *tree, const void *items, size_t count, BoundsOf bounds_of,
                          Report *report);
// Builds a tree over items that come in any order.
bool bounds_tree_of_scatter(BoundsTree *tree, const void *items, size_t count, BoundsOf bounds_of,
                            Report *report);
void bounds_tree_release(BoundsTree *tree);

// Gives all places to `visit`, in order and as ranges. If `is_near` is false, one rectangle that
// does not touch the window holds all items of the range.
typedef void (*RangeVisitor)(void *context, size_t first, size_t end, bool is_near);
void bounds_tree_walk(const BoundsTree *tree, Bounds window, RangeVisitor visit, void *context);

typedef ARRAY_OF(uint32_t) ItemNumbers;

// Replaces `found` with every item that touches the window, and a few others, in no set order.
bool bounds_tree_find(const BoundsTree *tree, Bounds window, ItemNumbers *found, Report *report);
void sort_item_numbers(ItemNumbers *numbers);
