// Where the points of the upright input lie in a result. Each operation that moves pixels says how
// with these functions, and boxes follow by that alone.
#pragma once

#include "kernels/drawrects.h"

// The first index is x, and the second y.
typedef struct {
    double scale[2], offset[2];
    double seen_from[2], seen_to[2]; // the part of the input that the result shows
    bool swaps;                      // the result's x comes from the input's y
    bool is_moved;                   // some step has to do with places
} Placement;

Placement placement_of_input(Shape shape);
bool same_placement(const Placement *a, const Placement *b);
// Returns 0 if no step has to do with places.
uint32_t placement_checksum(const Placement *placement);

void placement_scale(Placement *placement, double across, double down);
void placement_shift(Placement *placement, double across, double down);
// `area` becomes the whole picture.
void placement_crop(Placement *placement, Area area);
// `shape` is the picture's before it is turned.
void placement_orient(Placement *placement, Shape shape, Orientation orientation);

// One coordinate, in the result, of a point of the input.
static inline double placed_coordinate(const Placement *placement, size_t axis,
                                       const double point[2]) {
    return placement->scale[axis] * point[axis ^ (size_t)placement->swaps] +
           placement->offset[axis];
}
