#include "base/sequence.h"

static bool comes_before(const Turn *a, const Turn *b) {
    return a->input != b->input ? a->input < b->input : a->member < b->member;
}

// Merges two skew heaps. Such a heap needs no memory of its own, so adding a turn cannot fail.
static Turn *merge(Turn *a, Turn *b) {
    Turn *root, **link = &root;
    while (a && b) {
        Turn *first = comes_before(a, b) ? a : b;
        b = first == a ? b : a;
        a = first->right;
        first->right = first->left;
        *link = first;
        link = &first->left;
    }
    *link = a ? a : b;
    return root;
}

void sequence_add(Sequence *sequence, Turn *turn) {
    turn->left = turn->right = NULL;
    sequence->heap = merge(sequence->heap, turn);
}

Turn *sequence_take(Sequence *sequence, bool skips_gaps) {
    Turn *turn = sequence->heap;
    if (!turn ||
        (!skips_gaps && (turn->input != sequence->input || turn->member != sequence->member)))
        return NULL;
    sequence->heap = merge(turn->left, turn->right);
    sequence->input = turn->input + turn->is_last;
    sequence->member = turn->is_last ? 0 : turn->member + 1;
    return turn;
}
