// The connected sets of alike boxes.
#pragma once

#include "rects/box_tree.h"

// Links the boxes of a planted tree that are alike: all four edges differ by at most
// eps (min(w1, w2) + min(h1, h2)) / 2. `parents` is a union-find forest over their numbers.
void link_alike_boxes(BoxTree *tree, double eps, uint32_t *parents);

// Returns the lowest number in the box's set.
uint32_t first_of_cluster(uint32_t *parents, uint32_t number);
