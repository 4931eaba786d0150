#include "rects/placed_figures.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "rects/outlines.h"

// In pixels, this is more than six decimals of a fraction lose in an image of 8000 pixels.
#define EDGE_TOLERANCE 0.004

// In a result's pixels, this is how far outside it a line can lie and still be drawn into it.
#define WIDEST_STROKE_REACH 512

double snapped_to_edge(double coordinate, size_t axis, const Placement *placement) {
    double from = placement->seen_from[axis], to = placement->seen_to[axis],
           tolerance = EDGE_TOLERANCE + fabs(coordinate) * (double)FLT_EPSILON;
    return fabs(coordinate - from) < tolerance ? from
           : fabs(coordinate - to) < tolerance ? to
                                               : coordinate;
}

static Vertex in_pixels(Point point, const double unit[2], const Placement *placement) {
    return (Vertex){{snapped_to_edge((double)point.x * unit[0], 0, placement),
                     snapped_to_edge((double)point.y * unit[1], 1, placement)}};
}

static Vertex clamped(Vertex vertex, const Placement *placement) {
    for (size_t axis = 0; axis < 2; axis++) {
        double from = placement->seen_from[axis], to = placement->seen_to[axis],
               at = vertex.at[axis];
        vertex.at[axis] = at < from ? from : at > to ? to : at;
    }
    return vertex;
}

static bool is_seen(Vertex vertex, const Placement *placement) {
    Vertex inside = clamped(vertex, placement);
    return inside.at[0] == vertex.at[0] && inside.at[1] == vertex.at[1];
}

static Vertex moved(Vertex vertex, const Placement *placement) {
    return (Vertex){{floor(100 * placed_coordinate(placement, 0, vertex.at) + 0.5) / 100,
                     floor(100 * placed_coordinate(placement, 1, vertex.at) + 0.5) / 100}};
}

static void add_moved(Figures *to, Vertex vertex, const Placement *placement, Report *report) {
    vertex = moved(vertex, placement);
    add_point(to, vertex.at[0], vertex.at[1], report);
}

// Makes a polygon the only one of `rings`. Returns whether it reaches outside the result.
static bool load_polygon(InputFigure from, const FigurePart *part, const Placement *placement,
                         Rings *rings, Report *report) {
    bool is_cut = false;
    rings->vertices.count = rings->ends.count = 0;
    if (!ARRAY_RESERVE(rings->vertices, part->count, report))
        return false;
    for (size_t i = 0; i < part->count; i++) {
        Vertex vertex = in_pixels(points_of(from.figures, part)[i], from.unit, placement);
        rings->vertices.items[rings->vertices.count++] = vertex;
        is_cut |= !is_seen(vertex, placement);
    }
    return end_ring(rings, report) && is_cut;
}

static void follow_polygon(InputFigure from, const FigurePart *part, const Placement *placement,
                           Figures *to, Report *report) {
    Rings rings = {0};
    bool is_cut = load_polygon(from, part, placement, &rings, report);
    // A polygon that crosses itself may be cut into rings that overlap where nothing is filled. As
    // parts of their own they would fill that, so they have to stay one polygon.
    if (is_cut && clip_rings(&rings, placement->seen_from, placement->seen_to, report) &&
        overlapping_share(&rings, report) > 1e-6)
        join_rings(&rings, report);
    for (size_t ring = 0; ring < rings.ends.count && !failed(report); ring++) {
        for (size_t i = 0; i < ring_length(&rings, ring); i++)
            add_moved(to, ring_vertices(&rings, ring)[i], placement, report);
        size_t added = to->parts.count;
        end_part(to, PART_POLYGON, report);
        if (added < to->parts.count)
            to->parts.items[added].is_oriented_box = part->is_oriented_box;
    }
    rings_release(&rings);
}

// Finds the corners that a rectangle of a mask has in the result, and returns false if it is empty
// there. A pixel is set if its centre is in the mask, so the edges become whole numbers.
static bool place_rectangle(const Point corners[2], const double unit[2],
                            const Placement *placement, Vertex placed[2]) {
    Vertex a = clamped(in_pixels(corners[0], unit, placement), placement);
    Vertex b = clamped(in_pixels(corners[1], unit, placement), placement);
    for (size_t axis = 0; axis < 2; axis++) {
        double one = floor(placed_coordinate(placement, axis, a.at) + 0.5 - 1e-7);
        double other = floor(placed_coordinate(placement, axis, b.at) + 0.5 - 1e-7);
        placed[0].at[axis] = one < other ? one : other;
        placed[1].at[axis] = one < other ? other : one;
        if (one == other || placed[1].at[axis] > FARTHEST_POINT)
            return false;
    }
    return true;
}

static void follow_rectangle(const Point corners[2], const double unit[2],
                             const Placement *placement, Figures *to, Report *report) {
    Vertex placed[2];
    if (place_rectangle(corners, unit, placement, placed) &&
        add_point(to, placed[0].at[0], placed[0].at[1], report))
        add_point(to, placed[1].at[0], placed[1].at[1], report);
}

// A keypoint that is cropped away keeps its position in the list, and becomes unlabelled.
static void follow_keypoint(const Point keypoint[2], const double unit[2],
                            const Placement *placement, Figures *to, Report *report) {
    Vertex position = in_pixels(keypoint[0], unit, placement);
    bool stays = keypoint[1].x > 0 && is_seen(position, placement);
    position = stays ? moved(position, placement) : (Vertex){{0, 0}};
    if (add_point(to, position.at[0], position.at[1], report))
        add_point(to, stays ? (double)keypoint[1].x : 0, 0, report);
}

static uint32_t follow_parts(InputFigure from, const Placement *of_areas,
                             const Placement *of_others, Figures *to, Report *report) {
    for (const FigurePart *part = first_part(from.figures, from.figure); part;
         part = next_part(part)) {
        bool is_area =
            part->kind == PART_MASK || (part->kind == PART_POLYGON && !part->is_oriented_box);
        const Placement *placement = is_area ? of_areas : of_others;
        const Point *points = points_of(from.figures, part);
        if (part->kind == PART_POLYGON)
            follow_polygon(from, part, placement, to, report);
        for (size_t i = 0; part->kind == PART_LINE && i < part->count; i++)
            add_moved(to, in_pixels(points[i], from.unit, placement), placement, report);
        for (size_t i = 0; part->kind == PART_MASK && i < part->count; i += 2)
            follow_rectangle(points + i, from.unit, placement, to, report);
        for (size_t i = 0; part->kind == PART_KEYPOINTS && i < part->count; i += 2)
            follow_keypoint(points + i, from.unit, placement, to, report);
        end_part(to, part->kind, report);
    }
    return end_figure(to);
}

// Returns a figure that looks the same in the result. If that is not `from`, it lies in `spare`.
static InputFigure abridged(InputFigure from, const Placement *placement, double margin,
                            Figures *spare, Report *report) {
    if (!from.index)
        return from;
    Bounds window = seen_bounds(placement, margin);
    for (size_t axis = 0; axis < 2; axis++)
        window.from[axis] /= from.unit[axis], window.to[axis] /= from.unit[axis];
    return (InputFigure){.figures = spare,
                         .figure = abridge_figure(from.index, from.figures, window, spare, report),
                         .unit = {from.unit[0], from.unit[1]}};
}

uint32_t follow_figure(InputFigure from, const Placement *placement, Figures *to, Report *report) {
    double margin = 1;
    if (from.index && from.index->has_lines)
        margin += WIDEST_STROKE_REACH / fmin(fabs(placement->scale[0]), fabs(placement->scale[1]));
    Figures spare = {0};
    uint32_t figure = follow_parts(abridged(from, placement, margin, &spare, report), placement,
                                   placement, to, report);
    figures_release(&spare);
    return figure;
}

uint32_t move_figure(InputFigure from, const Placement *placement, bool clips_areas, Figures *to,
                     Report *report) {
    Placement wide = without_edges(placement, FARTHEST_POINT);
    return follow_parts(from, clips_areas ? placement : &wide, &wide, to, report);
}

// The area or length of a figure and of what is left of it, and the edges of that in the result.
typedef struct {
    double whole, left, edges[4];
} Measure;

static void include(Measure *measure, Vertex placed) {
    for (size_t axis = 0; axis < 2; axis++) {
        measure->edges[axis] = fmin(measure->edges[axis], placed.at[axis]);
        measure->edges[2 + axis] = fmax(measure->edges[2 + axis], placed.at[axis]);
    }
}

static void measure_polygon(InputFigure from, const FigurePart *part, const Placement *placement,
                            Measure *measure, Report *report) {
    Rings rings = {0};
    bool is_cut = load_polygon(from, part, placement, &rings, report);
    double whole = filled_area(&rings, 0, rings.ends.count, report);
    if (!is_cut || clip_rings(&rings, placement->seen_from, placement->seen_to, report)) {
        measure->whole += whole;
        measure->left += is_cut ? filled_area(&rings, 0, rings.ends.count, report) : whole;
        for (size_t i = 0; i < rings.vertices.count; i++)
            include(measure, moved(rings.vertices.items[i], placement));
    }
    rings_release(&rings);
}

static double area_between(Vertex a, Vertex b) {
    return (b.at[0] - a.at[0]) * (b.at[1] - a.at[1]);
}

static void measure_rectangle(const Point corners[2], const double unit[2],
                              const Placement *placement, Measure *measure) {
    Vertex a = in_pixels(corners[0], unit, placement), b = in_pixels(corners[1], unit, placement),
           placed[2];
    measure->whole += area_between(a, b);
    measure->left += area_between(clamped(a, placement), clamped(b, placement));
    if (place_rectangle(corners, unit, placement, placed)) {
        include(measure, placed[0]);
        include(measure, placed[1]);
    }
}

static void measure_segment(const Point ends[2], const double unit[2], const Placement *placement,
                            Measure *measure) {
    Vertex start = in_pixels(ends[0], unit, placement), end = in_pixels(ends[1], unit, placement);
    double step[] = {end.at[0] - start.at[0], end.at[1] - start.at[1]},
           length = hypot(step[0], step[1]);
    // These say how far along the segment, from 0 to 1, the result starts and stops showing it.
    double shown[] = {0, 1};
    measure->whole += length;
    for (size_t axis = 0; axis < 2; axis++) {
        double from = placement->seen_from[axis] - start.at[axis],
               to = placement->seen_to[axis] - start.at[axis];
        if (step[axis] != 0) {
            shown[0] = fmax(shown[0], fmin(from / step[axis], to / step[axis]));
            shown[1] = fmin(shown[1], fmax(from / step[axis], to / step[axis]));
        } else if (from > 0 || to < 0) {
            return;
        }
    }
    if (shown[0] >= shown[1])
        return;
    measure->left += length * (shown[1] - shown[0]);
    for (size_t i = 0; i < 2; i++)
        include(measure, moved((Vertex){{start.at[0] + shown[i] * step[0],
                                         start.at[1] + shown[i] * step[1]}},
                               placement));
}

static Measure measure_figure(InputFigure from, const Placement *placement, Report *report) {
    Measure measure = {.edges = {INFINITY, INFINITY, -INFINITY, -INFINITY}};
    for (const FigurePart *part = first_part(from.figures, from.figure); part;
         part = next_part(part)) {
        const Point *points = points_of(from.figures, part);
        if (part->kind == PART_POLYGON)
            measure_polygon(from, part, placement, &measure, report);
        for (size_t i = 0; part->kind == PART_MASK && i < part->count; i += 2)
            measure_rectangle(points + i, from.unit, placement, &measure);
        for (size_t i = 0; part->kind == PART_LINE && i + 1 < part->count; i++)
            measure_segment(points + i, from.unit, placement, &measure);
    }
    return measure;
}

// Threads that measure the figure at the same time store the same number.
static double size_of_long_figure(InputFigure from, Report *report) {
    double size = from.index->size;
    if (!isnan(size))
        return size;
    Placement everywhere = {
        .scale = {1, 1}, .seen_from = {-INFINITY, -INFINITY}, .seen_to = {INFINITY, INFINITY}};
    size = measure_figure(from, &everywhere, report).whole;
    if (!failed(report))
        from.index->size = size;
    return size;
}

bool find_remainder(InputFigure from, const Placement *placement, Remainder *remainder,
                    Report *report) {
    Figures spare = {0};
    Measure measure =
        measure_figure(abridged(from, placement, 1, &spare, report), placement, report);
    figures_release(&spare);
    if (from.index)
        measure.whole = size_of_long_figure(from, report);
    // Rounding leaves a trace of area in a polygon whose vertices all lie in one line.
    if (measure.whole < 1e-6 || failed(report))
        return false;
    remainder->share =
        measure.edges[0] <= measure.edges[2] ? fmin(measure.left / measure.whole, 1) : 0;
    memcpy(remainder->edges, measure.edges, sizeof measure.edges);
    return true;
}
