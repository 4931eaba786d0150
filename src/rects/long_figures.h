// An outline on a slide may have a million vertices and reach into as many tiles. Its index lets
// each tile deal with only the vertices near it.
#pragma once

#include "rects/bounds_tree.h"
#include "rects/figures.h"

typedef struct {
    uint32_t figure;
    size_t part_count;
    bool has_lines;
    BoundsTree tree; // over the points of all its parts
    // This is its area or length in pixels. It is NAN until some thread has needed it.
    _Atomic double size;
} LongFigure;

// A zeroed LongFigures is empty.
typedef ARRAY_OF(LongFigure) LongFigures;

// Indexes a figure if that will pay. `side` is the longer side of its box, in pixels.
bool long_figures_add(LongFigures *index, const Figures *figures, uint32_t figure, double side,
                      Report *report);
// Call this after the last long_figures_add.
void long_figures_sort(LongFigures *index);
// Returns NULL if the figure has no index.
LongFigure *long_figures_find(const LongFigures *index, uint32_t figure);
void long_figures_release(LongFigures *index);

// Adds a figure to `to` that is the same within the window, and has few points elsewhere.
uint32_t abridge_figure(const LongFigure *own, const Figures *figures, Bounds window, Figures *to,
                        Report *report);
