#include "rects/polygons.h"

#include <math.h>
#include <string.h>

enum {
    // Edges that cross each other are measured in at least this many bands.
    MIN_BANDS = 16,
    // A polygon with more crossings of edges and bands is measured by its signed area alone.
    MAX_CROSSINGS_PER_VERTEX = 64,
    MAX_CROSSINGS = 1 << 23,
    // Up to here, it is quicker to try every pair of edges than to measure in bands.
    MAX_PAIRED_EDGES = 200,
};

// Vertices that are closer than this, in pixels, to being in one line are taken to be so.
#define STRAIGHTNESS 1e-6

// A chain is a stretch of a ring that starts and ends on the line of a cut, and keeps to one side.
typedef struct {
    size_t first, end;
    size_t next; // the chain that is reached by following the line from this one's end
    bool is_used;
} Chain;

// A place on a line, and the number of the chain or band that it belongs to.
typedef struct {
    double position;
    size_t owner;
} Crossing;

typedef ARRAY_OF(Crossing) Crossings;

// A cut keeps the side of `edge` that `sign` points to.
typedef struct {
    size_t axis;
    double edge, sign;
} Cut;

bool end_ring(Rings *rings, Report *report) {
    return ARRAY_APPEND(rings->ends, rings->vertices.count, report);
}

static bool are_in_line(Vertex a, Vertex b, Vertex c) {
    double length = fabs(b.at[0] - a.at[0]) + fabs(b.at[1] - a.at[1]) + fabs(c.at[0] - b.at[0]) +
                    fabs(c.at[1] - b.at[1]);
    return fabs(side_of_line(a, b, c)) <= STRAIGHTNESS * length;
}

bool end_tidy_ring(Rings *rings, Report *report) {
    Vertex *at = rings->vertices.items;
    size_t start = ring_start(rings, rings->ends.count), first = start, end = start;
    for (size_t i = start; i < rings->vertices.count; i++) {
        while (end - first >= 2 && are_in_line(at[end - 2], at[end - 1], at[i]))
            end--;
        at[end++] = at[i];
    }
    while (end - first >= 3) {
        if (are_in_line(at[end - 2], at[end - 1], at[first]))
            end--;
        else if (are_in_line(at[end - 1], at[first], at[first + 1]))
            first++;
        else
            break;
    }
    rings->vertices.count = start;
    if (end - first < 3)
        return !failed(report);
    memmove(at + start, at + first, (end - first) * sizeof *at);
    rings->vertices.count += end - first;
    return end_ring(rings, report);
}

void rings_release(Rings *rings) {
    free(rings->vertices.items);
    free(rings->ends.items);
    *rings = (Rings){0};
}

static int compare_positions(const void *a, const void *b) {
    const Crossing *first = a, *second = b;
    return first->position != second->position
               ? (first->position > second->position) - (first->position < second->position)
               : (first->owner > second->owner) - (first->owner < second->owner);
}

static double depth_of(Vertex vertex, Cut cut) {
    return cut.sign * (vertex.at[cut.axis] - cut.edge);
}

// Both directions of one line give the same point, since the ends are always given in one order.
static Vertex crossing_of(Vertex inside, Vertex outside, Cut cut) {
    size_t along = !cut.axis;
    double beyond = -depth_of(outside, cut);
    outside.at[along] +=
        (inside.at[along] - outside.at[along]) * beyond / (beyond + depth_of(inside, cut));
    outside.at[cut.axis] = cut.edge;
    return outside;
}

// Along the line, the kept side is bordered by the stretches from the nth place at which the ring
// leaves to the nth place at which it enters.
static void link_chains(Chain *chains, size_t count, const Vertex *vertices, Cut cut,
                        Report *report) {
    Crossing *entries = array_of_zeros(2 * count, sizeof *entries, report);
    if (!entries)
        return;
    Crossing *exits = entries + count;
    for (size_t i = 0; i < count; i++) {
        entries[i] = (Crossing){.position = vertices[chains[i].first].at[!cut.axis], .owner = i};
        exits[i] = (Crossing){.position = vertices[chains[i].end - 1].at[!cut.axis], .owner = i};
    }
    qsort(entries, count, sizeof *entries, compare_positions);
    qsort(exits, count, sizeof *exits, compare_positions);
    for (size_t i = 0; i < count; i++)
        chains[exits[i].owner].next = entries[i].owner;
    free(entries);
}

static void add_vertices(Rings *to, const Vertex *vertices, size_t count, Report *report) {
    if (!ARRAY_RESERVE(to->vertices, count, report))
        return;
    for (size_t i = 0; i < count; i++)
        to->vertices.items[to->vertices.count++] = vertices[i];
}

static void cut_ring(const Vertex *ring, size_t count, Cut cut, Rings *to, Report *report) {
    size_t outside = 0;
    while (outside < count && depth_of(ring[outside], cut) >= 0)
        outside++;
    if (outside == count) {
        add_vertices(to, ring, count, report);
        end_ring(to, report);
        return;
    }
    ARRAY_OF(Vertex) kept = {0};
    ARRAY_OF(Chain) chains = {0};
    for (size_t i = outside, first = 0; i < outside + count && !failed(report); i++) {
        Vertex a = ring[i % count], b = ring[(i + 1) % count];
        bool was_inside = depth_of(a, cut) > 0, is_inside = depth_of(b, cut) > 0;
        if (was_inside != is_inside)
            (void)ARRAY_APPEND(kept, is_inside ? crossing_of(b, a, cut) : crossing_of(a, b, cut),
                               report);
        if (is_inside) {
            (void)ARRAY_APPEND(kept, b, report);
        } else if (was_inside) {
            (void)ARRAY_APPEND(chains, ((Chain){.first = first, .end = kept.count}), report);
            first = kept.count;
        }
    }
    if (!failed(report))
        link_chains(chains.items, chains.count, kept.items, cut, report);
    for (size_t i = 0; i < chains.count && !failed(report); i++) {
        for (Chain *chain = &chains.items[i]; !chain->is_used; chain = &chains.items[chain->next]) {
            chain->is_used = true;
            add_vertices(to, kept.items + chain->first, chain->end - chain->first, report);
        }
        end_tidy_ring(to, report);
    }
    free(kept.items);
    free(chains.items);
}

static bool reaches_past(const Rings *rings, Cut cut) {
    for (size_t i = 0; i < rings->vertices.count; i++)
        if (depth_of(rings->vertices.items[i], cut) < 0)
            return true;
    return false;
}

bool clip_rings(Rings *rings, const double from[2], const double to[2], Report *report) {
    for (size_t side = 0; side < 4 && !failed(report); side++) {
        size_t axis = side / 2;
        Cut cut = {.axis = axis, .edge = (side % 2 ? to : from)[axis], .sign = side % 2 ? -1 : 1};
        if (!reaches_past(rings, cut))
            continue;
        Rings kept = {0};
        for (size_t i = 0; i < rings->ends.count && !failed(report); i++)
            cut_ring(ring_vertices(rings, i), ring_length(rings, i), cut, &kept, report);
        rings_release(rings);
        *rings = kept;
    }
    return !failed(report);
}

double signed_area(const Vertex *vertices, size_t count) {
    double twice = 0;
    for (size_t i = 0, k = count - 1; i < count; k = i++)
        twice += (vertices[k].at[0] + vertices[i].at[0]) * (vertices[i].at[1] - vertices[k].at[1]);
    return twice / 2;
}

static int compare_heights(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static int compare_bands(const void *a, const void *b) {
    size_t first = ((const Crossing *)a)->owner, second = ((const Crossing *)b)->owner;
    return first != second ? (first > second) - (first < second) : compare_positions(a, b);
}

// Adds the places at which an edge crosses the middle of each band between two `heights`.
static void add_crossings(Vertex a, Vertex b, const double *heights, size_t count,
                          Crossings *crossings, Report *report) {
    double top = fmin(a.at[1], b.at[1]), bottom = fmax(a.at[1], b.at[1]);
    const double *band = bsearch(&top, heights, count, sizeof *heights, compare_heights);
    for (; band && *band < bottom; band++) {
        double share = ((band[0] + band[1]) / 2 - a.at[1]) / (b.at[1] - a.at[1]);
        Crossing crossing = {.position = a.at[0] + share * (b.at[0] - a.at[0]),
                             .owner = (size_t)(band - heights)};
        if (!ARRAY_APPEND(*crossings, crossing, report))
            return;
    }
}

// Fills `heights` with those of the vertices and some between them, and returns how many differ.
static size_t list_heights(const Vertex *vertices, size_t count, double *heights) {
    size_t distinct = 1;
    double top = INFINITY, bottom = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        heights[i] = vertices[i].at[1];
        top = fmin(top, heights[i]), bottom = fmax(bottom, heights[i]);
    }
    for (size_t i = 0; i < MIN_BANDS; i++)
        heights[count++] = top + (bottom - top) * (double)i / MIN_BANDS;
    qsort(heights, count, sizeof *heights, compare_heights);
    for (size_t i = 1; i < count; i++)
        if (heights[i] != heights[distinct - 1])
            heights[distinct++] = heights[i];
    return distinct;
}

// Returns true only if no two edges cross or touch, other than neighbours at their common vertex.
static bool is_simple(const Vertex *ring, size_t count) {
    for (size_t i = 0; i + 2 < count; i++) {
        Vertex a = ring[i], b = ring[i + 1];
        double before = side_of_line(a, b, ring[i + 2]);
        for (size_t k = i + 2; k < count - (i == 0); k++) {
            Vertex c = ring[k], d = ring[k + 1 < count ? k + 1 : 0];
            double after = side_of_line(a, b, d);
            if (before * after <= 0 && side_of_line(c, d, a) * side_of_line(c, d, b) <= 0)
                return false;
            before = after;
        }
    }
    return true;
}

// A band that holds no vertex is filled by trapezoids, whose area is their width at the middle
// times their height. Unlike the signed area, this does not depend on which way each loop runs.
double filled_area(const Rings *rings, size_t first, size_t end, Report *report) {
    size_t vertices = ring_start(rings, end) - ring_start(rings, first),
           limit = min_size(MAX_CROSSINGS_PER_VERTEX * vertices, MAX_CROSSINGS);
    if (end - first == 1 && vertices <= MAX_PAIRED_EDGES &&
        is_simple(ring_vertices(rings, first), vertices))
        return fabs(signed_area(ring_vertices(rings, first), vertices));
    double *heights =
        vertices ? array_of_zeros(vertices + MIN_BANDS, sizeof *heights, report) : NULL;
    if (!heights)
        return 0;
    size_t height_count = list_heights(ring_vertices(rings, first), vertices, heights);
    Crossings crossings = {0};
    double area = 0;
    for (size_t ring = first; ring < end; ring++) {
        const Vertex *at = ring_vertices(rings, ring);
        size_t count = ring_length(rings, ring);
        area += signed_area(at, count);
        for (size_t i = 0, k = count - 1; i < count && crossings.count <= limit; k = i++)
            add_crossings(at[k], at[i], heights, height_count, &crossings, report);
    }
    if (crossings.count && crossings.count <= limit && !failed(report)) {
        qsort(crossings.items, crossings.count, sizeof *crossings.items, compare_bands);
        area = 0;
        for (const Crossing *at = crossings.items; at + 1 < crossings.items + crossings.count;
             at += 2)
            area +=
                (at[1].position - at[0].position) * (heights[at->owner + 1] - heights[at->owner]);
    }
    free(heights);
    free(crossings.items);
    return fabs(area);
}

double overlapping_share(const Rings *rings, Report *report) {
    double sum = 0;
    for (size_t ring = 0; ring < rings->ends.count && rings->ends.count > 1; ring++)
        sum += filled_area(rings, ring, ring + 1, report);
    return sum > 0 ? fabs(1 - filled_area(rings, 0, rings->ends.count, report) / sum) : 0;
}
