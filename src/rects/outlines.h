// Turns any shape into the one outline that a row of YOLO can hold.
#pragma once

#include "rects/figures.h"
#include "rects/polygons.h"

// Adds the outlines of a mask and of its holes, which run in opposite directions. They enclose the
// centres of exactly the mask's pixels, and have its bounds. Its corners must be whole numbers.
bool trace_mask(const Figures *figures, const FigurePart *mask, Rings *rings, Report *report);

// Makes one ring of all, by joining each to a neighbour with a line that goes there and back.
bool join_rings(Rings *rings, Report *report);

// Finds the four vertices of a short ring that enclose the most, in their order. A triangle gets
// the middle of its longest side as a fourth.
void choose_four_corners(const Vertex *ring, size_t count, Vertex corners[4]);
