#include "rects/outlines.h"

#include <math.h>
#include <string.h>

// These bound the search for short joining lines, so that a mask of noise takes linear time.
enum {
    MAX_NEIGHBOURS = 256,
    MAX_REFINED_RINGS = 64,
};

// A point at which the outline of a mask turns.
typedef struct {
    Point at;
    // This is positive at a rectangle's top left and bottom right, from where a clockwise outline
    // goes along the row, and negative at the other two, from where it goes along the column.
    int sign;
    // Where two pixels touch only at a corner the outline turns twice, and this orders the turns.
    int place_in_column;
    size_t next;
    bool is_traced;
} Corner;

typedef struct {
    Corner *items;
    size_t count;
} Corners;

static int compare(double a, double b) {
    return (a > b) - (a < b);
}

static int compare_in_rows(const void *a, const void *b) {
    Point first = ((const Corner *)a)->at, second = ((const Corner *)b)->at;
    return first.y != second.y ? compare(first.y, second.y) : compare(first.x, second.x);
}

static int compare_in_columns(const void *a, const void *b, void *corners) {
    const Corner *first = (const Corner *)corners + *(const size_t *)a,
                 *second = (const Corner *)corners + *(const size_t *)b;
    return first->at.x != second->at.x   ? compare(first->at.x, second->at.x)
           : first->at.y != second->at.y ? compare(first->at.y, second->at.y)
                                         : first->place_in_column - second->place_in_column;
}

// Where rectangles meet, their corners cancel out. Those that remain are listed row by row.
static bool find_corners(const Point *rectangles, size_t count, Corners *corners, Report *report) {
    Corner *all = corners->items = array_of_zeros(2 * count, sizeof *all, report);
    if (!all)
        return false;
    for (size_t i = 0; i < count; i++) {
        all[2 * i] = (Corner){.at = rectangles[i], .sign = 1};
        all[2 * i + 1] = (Corner){.at = {rectangles[i].x, rectangles[i ^ 1].y}, .sign = -1};
    }
    qsort(all, 2 * count, sizeof *all, compare_in_rows);
    for (size_t i = 0; i < 2 * count;) {
        Corner corner = all[i++];
        while (i < 2 * count && compare_in_rows(&corner, &all[i]) == 0)
            corner.sign += all[i++].sign;
        for (int turn = 0; turn < abs(corner.sign); turn++) {
            // This order keeps pixels that touch at a corner within one outline.
            corner.place_in_column = -turn * corner.sign;
            all[corners->count++] = corner;
        }
    }
    return true;
}

// In any row and in any column, an edge joins the first corner to the second, the third to the
// fourth, and so on.
static bool link_corners(Corners *corners, Report *report) {
    Corner *all = corners->items;
    size_t *order = array_of_zeros(corners->count, sizeof *order, report);
    if (!order)
        return false;
    for (size_t i = 0; i < corners->count; i++)
        order[i] = i;
    qsort_r(order, corners->count, sizeof *order, compare_in_columns, all);
    for (size_t i = 0; i < corners->count; i++)
        all[order[i]].next = all[order[i]].sign > 0 ? order[i] ^ 1 : order[i ^ 1];
    free(order);
    return true;
}

static double steps_between(Point a, Point b) {
    return fabs((double)b.x - (double)a.x) + fabs((double)b.y - (double)a.y);
}

static void add_toward(Rings *rings, Point from, Point to, double distance, Report *report) {
    double share = distance / steps_between(from, to);
    Vertex vertex = {{(double)from.x + share * ((double)to.x - (double)from.x),
                      (double)from.y + share * ((double)to.y - (double)from.y)}};
    (void)ARRAY_APPEND(rings->vertices, vertex, report);
}

// A step of one pixel is part of a slope, so its corners are cut off by half a pixel.
static void add_corner(Rings *rings, Point before, Point corner, Point after, Report *report) {
    bool is_step = steps_between(before, corner) == 1 || steps_between(corner, after) == 1;
    if (is_step)
        add_toward(rings, corner, before, 0.5, report);
    add_toward(rings, corner, after, is_step ? 0.5 : 0, report);
}

bool trace_mask(const Figures *figures, const FigurePart *mask, Rings *rings, Report *report) {
    Corners corners = {0};
    if (find_corners(points_of(figures, mask), mask->count, &corners, report))
        link_corners(&corners, report);
    Corner *all = corners.items;
    for (size_t i = 0; i < corners.count && !failed(report); i++) {
        for (Corner *before = &all[i]; !before->is_traced; before = &all[before->next]) {
            const Corner *corner = &all[before->next];
            before->is_traced = true;
            add_corner(rings, before->at, corner->at, all[corner->next].at, report);
        }
        end_tidy_ring(rings, report);
    }
    free(all);
    return !failed(report);
}

// A vertex of the joined ring, which is a linked list.
typedef struct {
    size_t vertex, ring, next;
} Link;

static int compare_from_left(const void *a, const void *b, void *vertices) {
    size_t i = *(const size_t *)a, k = *(const size_t *)b;
    const double *first = ((const Vertex *)vertices)[i].at,
                 *second = ((const Vertex *)vertices)[k].at;
    return first[0] != second[0]   ? compare(first[0], second[0])
           : first[1] != second[1] ? compare(first[1], second[1])
                                   : (i > k) - (i < k);
}

static double squared_distance(const Rings *rings, size_t one, size_t other) {
    const double *a = rings->vertices.items[one].at, *b = rings->vertices.items[other].at;
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]);
}

static size_t nearest_in_ring(const Rings *rings, size_t ring, size_t to) {
    size_t best = ring_start(rings, ring);
    for (size_t i = best + 1; i < rings->ends.items[ring]; i++)
        best = squared_distance(rings, i, to) < squared_distance(rings, best, to) ? i : best;
    return best;
}

// Joins the ring whose leftmost vertex is `order[place]` to a ring that starts further left. The
// two links at `spare` become the way back.
static void join_ring(const Rings *rings, const size_t *order, size_t place, Link *links,
                      size_t spare) {
    size_t own = order[place], other = order[place - 1];
    for (size_t i = place - min_size(place, MAX_NEIGHBOURS); i < place; i++)
        if (squared_distance(rings, order[i], own) < squared_distance(rings, other, own))
            other = order[i];
    for (size_t round = 0; round < 2 && rings->ends.count <= MAX_REFINED_RINGS; round++) {
        other = nearest_in_ring(rings, links[other].ring, own);
        own = nearest_in_ring(rings, links[own].ring, other);
    }
    size_t ring = links[own].ring,
           last = (own == ring_start(rings, ring) ? rings->ends.items[ring] : own) - 1;
    links[last].next = spare;
    links[spare] = (Link){.vertex = own, .next = spare + 1};
    links[spare + 1] = (Link){.vertex = other, .next = links[other].next};
    links[other].next = own;
}

bool join_rings(Rings *rings, Report *report) {
    if (rings->ends.count < 2)
        return !failed(report);
    size_t count = rings->vertices.count, total = count + 2 * (rings->ends.count - 1);
    Link *links = array_of_zeros(total, sizeof *links, report);
    size_t *order = array_of_zeros(count, sizeof *order, report);
    bool *is_joined = array_of_zeros(rings->ends.count, sizeof *is_joined, report);
    Rings joined = {0};
    if (links && order && is_joined && ARRAY_RESERVE(joined.vertices, total, report)) {
        for (size_t i = 0, ring = 0; i < count; i++) {
            bool is_last = i + 1 == rings->ends.items[ring];
            links[i] = (Link){
                .vertex = i, .ring = ring, .next = is_last ? ring_start(rings, ring) : i + 1};
            order[i] = i;
            ring += is_last;
        }
        qsort_r(order, count, sizeof *order, compare_from_left, rings->vertices.items);
        for (size_t place = 0, spare = count; place < count; place++) {
            size_t ring = links[order[place]].ring;
            if (place && !is_joined[ring]) {
                join_ring(rings, order, place, links, spare);
                spare += 2;
            }
            is_joined[ring] = true;
        }
        for (size_t at = 0; joined.vertices.count < total; at = links[at].next)
            joined.vertices.items[joined.vertices.count++] =
                rings->vertices.items[links[at].vertex];
        end_ring(&joined, report);
    }
    free(links);
    free(order);
    free(is_joined);
    rings_release(rings);
    *rings = joined;
    return !failed(report);
}

static void split_longest_side(const Vertex triangle[3], Vertex corners[4]) {
    double longest = -1;
    for (size_t i = 0; i < 3; i++) {
        const double *a = triangle[(i + 2) % 3].at, *b = triangle[i].at;
        double length = hypot(a[0] - b[0], a[1] - b[1]);
        if (length <= longest)
            continue;
        longest = length;
        for (size_t k = 0; k < 3; k++)
            corners[k] = triangle[(i + k) % 3];
        corners[3] = (Vertex){{(a[0] + b[0]) / 2, (a[1] + b[1]) / 2}};
    }
}

void choose_four_corners(const Vertex *ring, size_t count, Vertex corners[4]) {
    if (count == 3)
        split_longest_side(ring, corners);
    double largest = -1;
    for (size_t d = 3; d < count; d++)
        for (size_t c = 2; c < d; c++)
            for (size_t b = 1; b < c; b++)
                for (size_t a = 0; a < b; a++) {
                    const Vertex tried[] = {ring[a], ring[b], ring[c], ring[d]};
                    double area = fabs(signed_area(tried, 4));
                    if (area > largest)
                        memcpy(corners, tried, sizeof tried);
                    largest = fmax(largest, area);
                }
}
