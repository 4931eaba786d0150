#include "rects/figures.h"

#include <math.h>

typedef struct {
    double at[2];
} Vertex;

typedef ARRAY_OF(Vertex) Vertices;

const FigurePart *find_part(const Figures *figures, uint32_t figure, PartKind kind) {
    const FigurePart *part = first_part(figures, figure);
    while (part && part->kind != kind)
        part = next_part(part);
    return part;
}

bool add_point(Figures *figures, double x, double y, Report *report) {
    return fabs(x) <= FARTHEST_POINT && fabs(y) <= FARTHEST_POINT &&
           ARRAY_APPEND(figures->points, ((Point){(float)x, (float)y}), report);
}

void end_part(Figures *figures, PartKind kind, Report *report) {
    size_t first = 0;
    if (figures->parts.count) {
        FigurePart last = figures->parts.items[figures->parts.count - 1];
        first = last.first + last.count;
    }
    size_t count = figures->points.count - first;
    if (kind == PART_MASK || kind == PART_KEYPOINTS)
        count -= count % 2;
    if (count < (kind == PART_POLYGON ? 3 : 2) ||
        !ARRAY_APPEND(
            figures->parts,
            ((FigurePart){.first = first, .count = (uint32_t)count, .kind = (uint8_t)kind}),
            report))
        count = 0;
    figures->points.count = first + count;
}

uint32_t end_figure(Figures *figures) {
    size_t end = figures->parts.count, first = end;
    while (first && !figures->parts.items[first - 1].is_last)
        first--;
    if (first == end)
        return NO_FIGURE;
    figures->parts.items[end - 1].is_last = true;
    return (uint32_t)first + 1;
}

void figures_release(Figures *figures) {
    free(figures->parts.items);
    free(figures->points.items);
    *figures = (Figures){0};
}

bool figure_bounds(const Figures *figures, uint32_t figure, double edges[4]) {
    Point least = {INFINITY, INFINITY}, most = {-INFINITY, -INFINITY};
    for (const FigurePart *part = first_part(figures, figure); part; part = next_part(part)) {
        const Point *at = points_of(figures, part), *end = at + part->count;
        for (; at < end; at += part->kind == PART_KEYPOINTS ? 2 : 1) {
            if (part->kind == PART_KEYPOINTS && !is_visible(at))
                continue;
            least = (Point){at->x < least.x ? at->x : least.x, at->y < least.y ? at->y : least.y};
            most = (Point){at->x > most.x ? at->x : most.x, at->y > most.y ? at->y : most.y};
        }
    }
    edges[0] = least.x, edges[1] = least.y, edges[2] = most.x, edges[3] = most.y;
    return least.x <= most.x;
}

double figure_area(const Figures *figures, uint32_t figure) {
    double area = 0;
    for (const FigurePart *part = first_part(figures, figure); part; part = next_part(part)) {
        const Point *at = points_of(figures, part);
        double twice = 0;
        for (size_t i = 0, k = part->count - 1; part->kind == PART_POLYGON && i < part->count;
             k = i++)
            twice += (double)at[k].x * (double)at[i].y - (double)at[i].x * (double)at[k].y;
        area += fabs(twice) / 2;
        for (size_t i = 0; part->kind == PART_MASK && i < part->count; i += 2)
            area += (double)(at[i + 1].x - at[i].x) * (double)(at[i + 1].y - at[i].y);
    }
    return area;
}

static Vertex scaled(Point point, const double unit[2]) {
    return (Vertex){{(double)point.x * unit[0], (double)point.y * unit[1]}};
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

// Does one step of Sutherland-Hodgman clipping, keeping the side of `edge` that `sign` points to.
static void clip(const Vertices *from, size_t axis, double edge, double sign, Vertices *to,
                 Report *report) {
    to->count = 0;
    for (size_t i = 0, k = from->count - 1; i < from->count; k = i++) {
        Vertex a = from->items[k], b = from->items[i];
        double depth_a = sign * (a.at[axis] - edge), depth_b = sign * (b.at[axis] - edge);
        if (depth_a * depth_b < 0) {
            Vertex cut;
            cut.at[axis] = edge;
            cut.at[!axis] =
                a.at[!axis] + (b.at[!axis] - a.at[!axis]) * depth_a / (depth_a - depth_b);
            (void)ARRAY_APPEND(*to, cut, report);
        }
        if (depth_b >= 0)
            (void)ARRAY_APPEND(*to, b, report);
    }
}

static void follow_polygon(const Point *points, size_t count, const double unit[2],
                           const Placement *placement, Figures *to, Report *report) {
    Vertices one = {0}, other = {0};
    bool is_whole = true;
    for (size_t i = 0; i < count && ARRAY_RESERVE(one, count - i, report); i++) {
        one.items[one.count++] = scaled(points[i], unit);
        is_whole &= is_seen(one.items[i], placement);
    }
    for (size_t axis = 0; axis < 2 && !is_whole; axis++) {
        clip(&one, axis, placement->seen_from[axis], 1, &other, report);
        clip(&other, axis, placement->seen_to[axis], -1, &one, report);
    }
    for (size_t i = 0; i < one.count; i++)
        add_moved(to, one.items[i], placement, report);
    free(one.items);
    free(other.items);
}

// A pixel of the result is set if its centre is in the mask, so the edges become whole numbers.
static void follow_rectangle(const Point corners[2], const double unit[2],
                             const Placement *placement, Figures *to, Report *report) {
    Vertex a = clamped(scaled(corners[0], unit), placement);
    Vertex b = clamped(scaled(corners[1], unit), placement);
    double from[2], end[2];
    for (size_t axis = 0; axis < 2; axis++) {
        double one = floor(placed_coordinate(placement, axis, a.at) + 0.5 - 1e-7);
        double other = floor(placed_coordinate(placement, axis, b.at) + 0.5 - 1e-7);
        from[axis] = one < other ? one : other;
        end[axis] = one < other ? other : one;
    }
    if (from[0] < end[0] && from[1] < end[1] && end[0] <= FARTHEST_POINT &&
        end[1] <= FARTHEST_POINT && add_point(to, from[0], from[1], report))
        add_point(to, end[0], end[1], report);
}

// A keypoint that is cropped away keeps its position in the list, and becomes unlabelled.
static void follow_keypoint(const Point keypoint[2], const double unit[2],
                            const Placement *placement, Figures *to, Report *report) {
    Vertex position = scaled(keypoint[0], unit);
    bool stays = keypoint[1].x > 0 && is_seen(position, placement);
    position = stays ? moved(position, placement) : (Vertex){{0, 0}};
    if (add_point(to, position.at[0], position.at[1], report))
        add_point(to, stays ? (double)keypoint[1].x : 0, 0, report);
}

uint32_t follow_figure(const Figures *from, uint32_t figure, const double unit[2],
                       const Placement *placement, Figures *to, Report *report) {
    for (const FigurePart *part = first_part(from, figure); part; part = next_part(part)) {
        const Point *points = points_of(from, part);
        if (part->kind == PART_POLYGON)
            follow_polygon(points, part->count, unit, placement, to, report);
        for (size_t i = 0; part->kind == PART_LINE && i < part->count; i++)
            add_moved(to, scaled(points[i], unit), placement, report);
        for (size_t i = 0; part->kind == PART_MASK && i < part->count; i += 2)
            follow_rectangle(points + i, unit, placement, to, report);
        for (size_t i = 0; part->kind == PART_KEYPOINTS && i < part->count; i += 2)
            follow_keypoint(points + i, unit, placement, to, report);
        size_t had = to->parts.count;
        end_part(to, part->kind, report);
        if (to->parts.count > had)
            to->parts.items[had].is_oriented_box = part->is_oriented_box;
    }
    return end_figure(to);
}
