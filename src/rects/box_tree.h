// A k-d tree over boxes, each a point of four edges. A node is split only when a search needs it,
// so a tight cluster costs one node however many boxes it has.
#pragma once

#include "base/array.h"
#include "kernels/drawrects.h"

enum {
    EDGE_COUNT = 4, // left, top, right, bottom
};

typedef struct {
    int64_t edges[EDGE_COUNT];
    uint32_t number, weight; // the caller's
} TreeBox;

typedef struct {
    int64_t low[EDGE_COUNT], high[EDGE_COUNT];
    int64_t min_width, min_height, greatest_width, greatest_height;
    uint32_t greatest_weight;
    uint32_t first, count; // of the boxes
    uint32_t children;     // the first of two; 0 until it is split
    bool is_joined;        // for the caller; children start with their parent's
} TreeNode;

// Zero but for the report is empty. Free `nodes.items` afterwards.
typedef struct {
    TreeBox *boxes; // reordered as nodes are split
    ARRAY_OF(TreeNode) nodes;
    Report *report;
} BoxTree;

TreeBox tree_box(Area area, uint32_t number, uint32_t weight);

// Starts over, with node 0 holding `count` boxes, at least one.
bool box_tree_plant(BoxTree *tree, TreeBox *boxes, uint32_t count);

// Whether its boxes are all the same.
bool node_is_point(const TreeNode *node);
// Whether looking at each box is quicker than splitting it, or it cannot be split.
bool node_is_leaf(const TreeNode *node);

// The first child of a node that is no leaf; 0 on failure. Nodes may move in memory.
uint32_t box_tree_split(BoxTree *tree, uint32_t number);
