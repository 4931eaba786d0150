// A k-d tree over boxes, in which a box is a point whose coordinates are its four edges. A node is
// split only when a search needs it, so a tight cluster costs one node however many boxes it has.
#pragma once

#include "base/array.h"
#include "kernels/drawrects.h"

enum {
    EDGE_COUNT = 4, // left, top, right, bottom
};

typedef struct {
    int64_t edges[EDGE_COUNT];
    uint32_t number, weight; // for the caller's own use
} TreeBox;

typedef struct {
    int64_t low[EDGE_COUNT], high[EDGE_COUNT];
    int64_t min_width, min_height, greatest_width, greatest_height;
    uint32_t greatest_weight;
    uint32_t first, count; // the node's range in `boxes`
    // This is the index of the first of two children, or 0 until the node is split.
    uint32_t children;
    // This flag is for the caller's own use. New children inherit it from their parent.
    bool is_joined;
} TreeNode;

// To make an empty tree, set `report` and zero the rest. Free `nodes.items` afterwards.
typedef struct {
    TreeBox *boxes; // reordered as nodes are split
    ARRAY_OF(TreeNode) nodes;
    Report *report;
} BoxTree;

TreeBox tree_box(Area area, uint32_t number, uint32_t weight);

// Resets the tree to a single node, number 0, that holds `count` boxes. There must be at least one.
bool box_tree_plant(BoxTree *tree, TreeBox *boxes, uint32_t count);

// Returns whether all of the node's boxes are the same.
bool node_is_point(const TreeNode *node);
// Returns whether the node cannot be split, or is so small that looking at each box is quicker.
bool node_is_leaf(const TreeNode *node);

// Splits a node that is not a leaf, unless it is split already. Returns its first child, or 0 on
// failure. Nodes may move in memory.
uint32_t box_tree_split(BoxTree *tree, uint32_t number);
