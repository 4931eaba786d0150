#include "rects/placement.h"

#include <libdeflate.h>
#include <math.h>

Placement placement_of_input(Shape shape) {
    return (Placement){.scale = {1, 1}, .seen_to = {(double)shape.width, (double)shape.height}};
}

bool same_placement(const Placement *a, const Placement *b) {
    bool is_same = a->swaps == b->swaps && a->is_moved == b->is_moved;
    for (size_t axis = 0; axis < 2; axis++)
        is_same = is_same && a->scale[axis] == b->scale[axis] &&
                  a->offset[axis] == b->offset[axis] && a->seen_from[axis] == b->seen_from[axis] &&
                  a->seen_to[axis] == b->seen_to[axis];
    return is_same;
}

static void map_axis(Placement *placement, size_t axis, double scale, double offset) {
    placement->scale[axis] *= scale;
    placement->offset[axis] = placement->offset[axis] * scale + offset;
    placement->is_moved = true;
}

void placement_scale(Placement *placement, double across, double down) {
    map_axis(placement, 0, across, 0);
    map_axis(placement, 1, down, 0);
}

void placement_shift(Placement *placement, double across, double down) {
    map_axis(placement, 0, 1, across);
    map_axis(placement, 1, 1, down);
}

void placement_crop(Placement *placement, Area area) {
    const int64_t edges[2][2] = {{area.left, area.right}, {area.top, area.bottom}};
    for (size_t axis = 0; axis < 2; axis++) {
        size_t own = axis ^ (size_t)placement->swaps;
        double one = ((double)edges[axis][0] - placement->offset[axis]) / placement->scale[axis];
        double other = ((double)edges[axis][1] - placement->offset[axis]) / placement->scale[axis];
        placement->seen_from[own] = fmax(placement->seen_from[own], fmin(one, other));
        placement->seen_to[own] = fmin(placement->seen_to[own], fmax(one, other));
    }
    placement_shift(placement, (double)-area.left, (double)-area.top);
}

// Every orientation is an optional transpose, followed by flips.
void placement_orient(Placement *placement, Shape shape, Orientation orientation) {
    Placement old = *placement;
    bool swaps = orientation >= ORIENT_TRANSPOSE;
    placement->swaps ^= swaps;
    shape = oriented(shape, orientation);
    for (size_t axis = 0; axis < 2; axis++) {
        placement->scale[axis] = old.scale[axis ^ swaps];
        placement->offset[axis] = old.offset[axis ^ swaps];
        bool flips = axis ? orientation % 4 >= 2 : orientation % 4 == 1 || orientation % 4 == 2;
        map_axis(placement, axis, flips ? -1 : 1,
                 flips ? (double)(axis ? shape.height : shape.width) : 0);
    }
}

bool shows_whole_input(const Placement *placement, Shape input) {
    return fmax(placement->seen_from[0], placement->seen_from[1]) < EDGE_NOISE &&
           placement->seen_to[0] > (double)input.width - EDGE_NOISE &&
           placement->seen_to[1] > (double)input.height - EDGE_NOISE;
}

Placement without_edges(const Placement *placement, double reach) {
    Placement wide = *placement;
    for (size_t axis = 0; axis < 2; axis++) {
        size_t own = axis ^ (size_t)placement->swaps;
        wide.seen_to[own] = (reach - fabs(wide.offset[axis])) / fabs(wide.scale[axis]);
        wide.seen_from[own] = -wide.seen_to[own];
    }
    return wide;
}

uint32_t placement_checksum(const Placement *placement) {
    return placement->is_moved ? libdeflate_crc32(0, placement, offsetof(Placement, is_moved)) : 0;
}
