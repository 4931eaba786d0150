// The pixels of polygons and masks, as runs down the columns. Polygons cover the same pixels as in
// pycocotools, so that overlaps are those of COCO's evaluation.
#pragma once

#include "rects/placed_figures.h"

enum {
    MAX_PIXEL_RUNS = 1 << 23, // in one figure
};

// Each end has its column in the high 32 bits and its row in the low ones. `end` is exclusive.
typedef struct {
    uint64_t start, end;
} PixelRun;

typedef ARRAY_OF(PixelRun) PixelRuns;

// Fills an empty array with runs that are sorted and do not overlap. Pixels outside `shape` are
// left out, unless its sides are 0.
bool fill_figure(InputFigure from, Shape shape, PixelRuns *runs, Report *report);

uint64_t count_pixels(const PixelRuns *runs);
uint64_t count_shared_pixels(const PixelRuns *a, const PixelRuns *b);
