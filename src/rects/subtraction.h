// Cuts areas out of a polygon. They may overlap each other, cross its edge or miss it.
#pragma once

#include "rects/polygons.h"

// A step is a look at one edge. The limit bounds the time that a file of tangled outlines takes.
#define MAX_SUBTRACTION_STEPS ((size_t)1 << 27)

// Adds to `*steps`, and fails once that has passed the limit.
bool count_subtraction_steps(size_t *steps, size_t more, Report *report);

// The first ring is the polygon, and runs clockwise. The others are the areas, and run the other
// way. They are replaced with the outlines of what is left, or with the polygon as it was if no
// area cuts it. An area that holds the whole polygon does not cut it, since the polygon is then an
// island in a hole of some other one. `cuts` has a flag for each ring, which is set if that ring
// cuts.
bool subtract_rings(Rings *rings, bool *cuts, size_t *steps, Report *report);
