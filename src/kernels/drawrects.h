#pragma once

#include "kernels/table.h"

// An Area covers the columns from `left` up to `right` and the rows from `top` up to `bottom`. It
// may lie outside the image.
typedef struct {
    int64_t left, top, right, bottom;
} Area;

#define NO_COVERAGE UINT32_MAX
#define FILLED ((int64_t)1 << 53) // a thickness that leaves no hole

// A Mark is either an outline in one ink or a label. A label is a solid area whose pixel i has the
// ink `ink + coverage[i]`. The host mixes the inks beforehand, so kernels only move bytes, whatever
// the sample type.
typedef struct {
    Area area;
    uint32_t ink;
    uint32_t coverage_offset; // NO_COVERAGE for an outline
} Mark;

// All of the arrays are in the executor's memory.
typedef struct {
    const Mark *marks;
    size_t mark_count; // below UINT32_MAX
    int64_t thickness;
    const uint8_t *inks; // pixels in the image's format
    const uint8_t *coverage;
} Drawing;

typedef struct {
    // A later mark covers an earlier one.
    void (*draw)(Executor *exec, const Image *image, const Drawing *drawing);
} DrawrectsKernels;

DECLARE_KERNELS(DrawrectsKernels, drawrects);

SHARED_INLINE bool area_is_empty(Area area) {
    return area.left >= area.right || area.top >= area.bottom;
}

SHARED_INLINE Area area_of_image(Shape shape) {
    Area area = {0, 0, (int64_t)shape.width, (int64_t)shape.height};
    return area;
}

SHARED_INLINE int64_t clamp_edge(int64_t edge, int64_t least, int64_t greatest) {
    return edge < least ? least : edge > greatest ? greatest : edge;
}

// Clips `area` to `bounds`. An area that lies outside them becomes empty.
SHARED_INLINE Area area_within(Area area, Area bounds) {
    Area within = {clamp_edge(area.left, bounds.left, bounds.right),
                   clamp_edge(area.top, bounds.top, bounds.bottom),
                   clamp_edge(area.right, bounds.left, bounds.right),
                   clamp_edge(area.bottom, bounds.top, bounds.bottom)};
    return within;
}

// Returns the part of `visible` that a mark leaves untouched, where `visible` is a part of the
// mark's area. If there is no such hole, all four edges lie at the bottom right corner, so that the
// rows above the hole are always the solid ones.
SHARED_INLINE Area hole_within(const Mark *mark, int64_t thickness, Area visible) {
    Area hole = {mark->area.left + thickness, mark->area.top + thickness,
                 mark->area.right - thickness, mark->area.bottom - thickness};
    Area none = {visible.right, visible.bottom, visible.right, visible.bottom};
    hole = area_within(hole, visible);
    return mark->coverage_offset != NO_COVERAGE || area_is_empty(hole) ? none : hole;
}

// Returns the address of the coverage of pixel (x, y), which must lie in the label's area.
SHARED_INLINE const uint8_t *coverage_at(const Drawing *drawing, const Mark *mark, int64_t x,
                                         int64_t y) {
    return drawing->coverage + mark->coverage_offset +
           (y - mark->area.top) * (mark->area.right - mark->area.left) + (x - mark->area.left);
}
