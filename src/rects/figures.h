// What an annotation has besides its box: polygons, masks, lines and keypoints. Users call these
// shapes, which here is the word for an image's size and type.
#pragma once

#include "base/array.h"
#include "rects/placement.h"

enum {
    NO_FIGURE = 0,
    MAX_VERTICES = 100000, // of one annotation
    MAX_MASK_RUNS = 1 << 21,
    MAX_KEYPOINTS = 10000,
    MAX_MASK_SIDE = 1 << 24, // which a float holds exactly
};

#define FARTHEST_POINT 1e9

typedef struct {
    float x, y;
} Point;

typedef ARRAY_OF(Point) Points;

typedef enum {
    PART_POLYGON,
    PART_LINE,
    PART_MASK,      // pairs: opposite corners of rectangles that do not overlap
    PART_KEYPOINTS, // pairs: a place, and then COCO's visibility as x
} PartKind;

typedef struct {
    size_t first; // of the points
    uint32_t count;
    uint8_t kind;
    bool is_last; // of its figure
} FigurePart;

// A figure is the number of its first part, counted from 1. Zero is empty.
typedef struct {
    ARRAY_OF(FigurePart) parts;
    Points points;
} Figures;

static inline const FigurePart *first_part(const Figures *figures, uint32_t figure) {
    return figure == NO_FIGURE ? NULL : &figures->parts.items[figure - 1];
}

static inline const FigurePart *next_part(const FigurePart *part) {
    return part->is_last ? NULL : part + 1;
}

static inline const Point *points_of(const Figures *figures, const FigurePart *part) {
    return figures->points.items + part->first;
}

// A model gives a confidence where an annotator gives 0, 1 or 2.
static inline bool is_visible(const Point *keypoint) {
    return keypoint[1].x >= 0.5f;
}

// NULL if the figure has no such part.
const FigurePart *find_part(const Figures *figures, uint32_t figure, PartKind kind);

// False, with nothing reported, if it is NaN or too far out.
bool add_point(Figures *figures, double x, double y, Report *report);
// Makes a part of the points added since the last one, unless they are too few for its kind.
void end_part(Figures *figures, PartKind kind, Report *report);
// Makes a figure of the parts since the last one.
uint32_t end_figure(Figures *figures);
void figures_release(Figures *figures);

// Left, top, right and bottom of all that shows. False if nothing does.
bool figure_bounds(const Figures *figures, uint32_t figure, double edges[4]);
// Of its polygons and masks.
double figure_area(const Figures *figures, uint32_t figure);

// Adds to `to` what the result shows of a figure, in hundredths of a pixel. Its points are first
// multiplied by `unit`.
uint32_t follow_figure(const Figures *from, uint32_t figure, const double unit[2],
                       const Placement *placement, Figures *to, Report *report);
