// A Placement says where the points of the upright input lie in a result. Each operation that moves
// pixels records the move with these functions, and that is all that boxes need to follow it.
#pragma once

#include "kernels/drawrects.h"

// In pixels, this is more than the arithmetic of a chain of steps can shift an edge.
#define EDGE_NOISE 1e-6

// In each array, index 0 is x and index 1 is y.
typedef struct {
    double scale[2], offset[2];
    double seen_from[2], seen_to[2]; // the part of the input that the result shows
    bool swaps;                      // the result's x comes from the input's y
    bool is_moved;                   // some step has scaled, shifted, cropped or turned it
} Placement;

Placement placement_of_input(Shape shape);
bool same_placement(const Placement *a, const Placement *b);
// Returns 0 if no step has to do with places.
uint32_t placement_checksum(const Placement *placement);

void placement_scale(Placement *placement, double across, double down);
void placement_shift(Placement *placement, double across, double down);
// Records a crop, after which `area` is the whole picture.
void placement_crop(Placement *placement, Area area);
// `shape` is the picture's shape before it is turned.
void placement_orient(Placement *placement, Shape shape, Orientation orientation);

// Returns whether no step has cut anything off an input of this shape.
bool shows_whole_input(const Placement *placement, Shape input);
// Returns a placement that moves points alike, and shows all that stay within `reach` of the
// origin.
Placement without_edges(const Placement *placement, double reach);

// Returns whether the result is a mirror image of the input, which no rotation is.
static inline bool is_mirrored(const Placement *placement) {
    return (placement->scale[0] * placement->scale[1] < 0) != placement->swaps;
}

// Maps a point of the input into the result, and returns its coordinate on `axis`.
static inline double placed_coordinate(const Placement *placement, size_t axis,
                                       const double point[2]) {
    return placement->scale[axis] * point[axis ^ (size_t)placement->swaps] +
           placement->offset[axis];
}
