// What becomes of a figure in a result.
#pragma once

#include "rects/long_figures.h"
#include "rects/placement.h"
#include "rects/polygons.h"

// A figure in its input, whose points are in pixels once they are multiplied by `unit`.
typedef struct {
    const Figures *figures;
    uint32_t figure;
    double unit[2];
    LongFigure *index; // It is NULL for most figures.
} InputFigure;

// Returns the part of the input that a result shows, and `margin` pixels around it.
static inline Bounds seen_bounds(const Placement *placement, double margin) {
    return (Bounds){{placement->seen_from[0] - margin, placement->seen_from[1] - margin},
                    {placement->seen_to[0] + margin, placement->seen_to[1] + margin}};
}

// Clips a figure to the result, moves it there, and adds it to `to`, rounded to hundredths of a
// pixel.
uint32_t follow_figure(InputFigure from, const Placement *placement, Figures *to, Report *report);

// Does the same, but clips nothing. With `clips_areas`, it still clips the masks and the polygons
// that are no oriented boxes.
uint32_t move_figure(InputFigure from, const Placement *placement, bool clips_areas, Figures *to,
                     Report *report);

// What a result shows of a figure's polygons, masks or lines.
typedef struct {
    double share;    // of their area or length; it is 0 if nothing is left
    double edges[4]; // the left, top, right and bottom in the result
} Remainder;

// Returns false if the figure has no area or length to measure, or if memory is short.
bool find_remainder(InputFigure from, const Placement *placement, Remainder *remainder,
                    Report *report);

// Returns a coordinate of the input, or the edge of the part that is shown if only the rounding of
// a box file can have put the coordinate beside that edge.
double snapped_to_edge(double coordinate, size_t axis, const Placement *placement);
