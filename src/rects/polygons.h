// The geometry of polygons that may be concave, cross themselves, or be several outlines joined by
// lines that go there and back. They are filled by the even-odd rule.
#pragma once

#include "base/array.h"

typedef struct {
    double at[2];
} Vertex;

// The result is positive if `point` lies to the right of the line, as one goes along it on the
// screen.
static inline double side_of_line(Vertex from, Vertex to, Vertex point) {
    return (to.at[0] - from.at[0]) * (point.at[1] - from.at[1]) -
           (to.at[1] - from.at[1]) * (point.at[0] - from.at[0]);
}

// Closed outlines, one after another. A zeroed Rings is empty.
typedef struct {
    ARRAY_OF(Vertex) vertices;
    ARRAY_OF(size_t) ends; // the index after each ring's last vertex
} Rings;

static inline size_t ring_start(const Rings *rings, size_t ring) {
    return ring ? rings->ends.items[ring - 1] : 0;
}

static inline size_t ring_length(const Rings *rings, size_t ring) {
    return rings->ends.items[ring] - ring_start(rings, ring);
}

static inline const Vertex *ring_vertices(const Rings *rings, size_t ring) {
    return rings->vertices.items + ring_start(rings, ring);
}

// Makes a ring from the vertices added since the last ring.
bool end_ring(Rings *rings, Report *report);
// Does the same, but first takes out repeated vertices, vertices on a straight edge and lines that
// lead nowhere. It makes no ring if nothing is enclosed.
bool end_tidy_ring(Rings *rings, Report *report);
void rings_release(Rings *rings);

// Replaces the rings with what they enclose between `from` and `to`. A ring that the cut divides
// becomes several, so no edge runs along the border where nothing is left.
bool clip_rings(Rings *rings, const double from[2], const double to[2], Report *report);

// The result is positive if the vertices run clockwise in a picture.
double signed_area(const Vertex *vertices, size_t count);
// Returns the area that the rings from `first` up to `end` fill together.
double filled_area(const Rings *rings, size_t first, size_t end, Report *report);
// Returns the share of the rings' own areas that is not filled when they are filled together.
double overlapping_share(const Rings *rings, Report *report);
