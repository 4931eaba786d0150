// Things that arrive in any order, and are taken in the order of their inputs.
#pragma once

#include "base/base.h"

// This says where something stands in a run. An archive is one input, with a turn for each of its
// images and a last one for itself. A thing that waits in a Sequence starts with its Turn.
typedef struct Turn {
    size_t input, member;
    bool is_last;    // The next turn is the first of the next input.
    bool is_archive; // This is the turn of an archive itself.
    struct Turn *left, *right;
} Turn;

// A zeroed Sequence is empty, and waits for the first turn of input 0.
typedef struct {
    Turn *heap;
    size_t input, member; // This is the turn that is due.
} Sequence;

void sequence_add(Sequence *sequence, Turn *turn);
// Returns the turn that is due, or NULL if it has not arrived. With `skips_gaps`, it returns the
// earliest turn that is there.
Turn *sequence_take(Sequence *sequence, bool skips_gaps);
