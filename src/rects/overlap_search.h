// Finds which of some objects overlaps another one most, without measuring them all.
#pragma once

#include "rects/box_tree.h"
#include "rects/overlap.h"

typedef struct {
    uint32_t index; // It is NO_NAME if nothing was found.
    double overlap;
} Overlapping;

// To begin, set the members up to `are_crowds` and zero the rest. Failures go to the set's report.
typedef struct {
    Silhouettes *set;
    const uint32_t *members; // These are indices in the set.
    size_t count;
    // This is indexed as the set is, and may be NULL. An object that is taken is never found again.
    const bool *is_taken;
    bool are_crowds;

    // A long list gets a tree, in which boxes that are the same share a leaf. The leaf's `number`
    // and `weight` are the start and the end of their range in `sorted`.
    uint32_t *sorted;
    BoxTree tree;
} OverlapSearch;

// Only an overlap of at least `least`, which must be above 0, counts. Of equal overlaps, that of
// the object with the greater index wins, except among crowds.
Overlapping most_overlapping(OverlapSearch *search, Object object, double least);
void overlap_search_release(OverlapSearch *search);

// These serve any tree over the reaches of objects, whose edges are in fractions of a pixel.
TreeBox leaf_around(Object object);
// Returns a number that the overlap of `object` with none of the node's objects exceeds. Those
// belong to `set`.
double overlap_bound(const TreeNode *node, const Silhouettes *set, Object object, bool are_crowds);
