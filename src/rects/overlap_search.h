// Finds which of some objects overlap another one, without measuring them all.
#pragma once

#include "rects/box_tree.h"
#include "rects/overlap.h"

typedef struct {
    uint32_t index; // It is NO_NAME if nothing was found.
    double overlap;
} Overlapping;

// To begin, set the first group of members and zero the rest. Failures go to the set's report.
typedef struct {
    Silhouettes *set;
    const uint32_t *members; // These are indices in the set.
    size_t count;
    // This is indexed as the set is, and may be NULL. An object that is taken is never found again.
    const bool *is_taken;
    bool are_crowds;

    // A long list gets a tree. A leaf's `number` and `weight` are the start and the end of a range
    // in `sorted`, whose objects are all the same.
    uint32_t *sorted;
    BoxTree tree;
    // A node of the tree whose shapes are piled up has a pile, at the index of its first leaf.
    struct Pile **piles;
} OverlapSearch;

// Only an overlap of at least `least`, which must be above 0, counts. Of equal overlaps, that of
// the object with the greater index wins, except among crowds.
Overlapping most_overlapping(OverlapSearch *search, Object object, double least);

// Calls `visit` for each object that overlaps by at least `least`, which must be above 0. The call
// may take that object. A search is used either with this function or with the one above.
typedef void (*OverlapVisitor)(void *context, Overlapping found);
void visit_overlapping(OverlapSearch *search, Object object, double least, OverlapVisitor visit,
                       void *context);

void overlap_search_release(OverlapSearch *search);
