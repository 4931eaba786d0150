// A figure is what an annotation has besides its box: polygons, masks, lines and keypoints. Users
// call these shapes, but in the code a Shape is an image's size and type.
#pragma once

#include "base/array.h"
#include "rects/placement.h"

enum {
    NO_FIGURE = 0,
    MAX_VERTICES = 4000000, // in one annotation
    MAX_MASK_RUNS = 1 << 24,
    MAX_KEYPOINTS = 10000,
    MAX_MASK_SIDE = 1 << 24, // a float is exact up to here
};

#define FARTHEST_POINT 1e9

typedef struct {
    float x, y;
} Point;

typedef ARRAY_OF(Point) Points;

typedef enum {
    PART_POLYGON,
    PART_LINE,
    // Each pair of points gives opposite corners of a rectangle. The rectangles do not overlap.
    PART_MASK,
    // Each keypoint is a pair of points. The first is its position, and the second's x is COCO's
    // visibility.
    PART_KEYPOINTS,
} PartKind;

typedef struct {
    size_t first; // an index in `points`
    uint32_t count;
    uint8_t kind;
    // The part is a polygon whose four corners are those of a turned box, or what is left of one.
    bool is_oriented_box;
    bool is_last; // the last part of its figure
} FigurePart;

// A figure is identified by the number of its first part, counted from 1. A zeroed Figures is
// empty.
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

// Returns NULL if the figure has no such part.
const FigurePart *find_part(const Figures *figures, uint32_t figure, PartKind kind);

size_t count_labelled_keypoints(const Figures *figures, const FigurePart *part);

// Returns false, without reporting an error, if a coordinate is NaN or beyond FARTHEST_POINT.
bool add_point(Figures *figures, double x, double y, Report *report);
// Makes a part from the points added since the last part, unless they are too few for its kind.
void end_part(Figures *figures, PartKind kind, Report *report);
// Makes a figure from the parts added since the last figure. Returns it, or NO_FIGURE if there are
// no such parts.
uint32_t end_figure(Figures *figures);
// Adds all parts of `from` after those that `to` has.
void append_figures(Figures *to, const Figures *from, Report *report);
void shift_figures(Figures *figures, double right, double down);
void figures_release(Figures *figures);

// Finds the left, top, right and bottom of the figure's visible points. Returns false if it has
// none.
bool figure_bounds(const Figures *figures, uint32_t figure, double edges[4]);
// Returns the total area of the figure's polygons and masks.
double figure_area(const Figures *figures, uint32_t figure);
