// The loop over rows that the plain and vector searches for extremes share.
#pragma once

#include "kernels/extremes.h"

// Covers as much of two rows as it can, from the start, and returns how many samples of each.
// Memory serves two distant rows faster than one.
typedef size_t (*ExtremesStart)(Shape shape, const uint8_t *const rows[2], Extremes *found);

// Plain C does what `start`, which may be NULL, leaves.
void find_extremes_in_rows(Executor *exec, const Image *image, Extremes *extremes,
                           ExtremesStart start);
