// The loop over rows that the plain and vector searches for extremes share.
#pragma once

#include "kernels/extremes.h"

// Searches as much of two rows as it can, from the start, and returns how many samples of each it
// covered. Memory delivers two distant rows faster than a single one.
typedef size_t (*ExtremesStart)(Shape shape, const uint8_t *const rows[2], Extremes *found);

// `start` may be NULL. Plain C searches whatever it leaves undone.
void find_extremes_in_rows(Executor *exec, const Image *image, Extremes *extremes,
                           ExtremesStart start);
