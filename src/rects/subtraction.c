// The rings are split wherever two of them cross. What is left of the polygon is bordered by those
// pieces that lie in no other area, and that belong to the polygon or lie in it. Two such pieces
// meet at a crossing, or none, so they link up into rings.
#include "rects/subtraction.h"

#include "rects/bounds_tree.h"

// Each area is moved by an amount of its own, up to this many pixels. Then no vertex lies exactly
// on another ring, and the slivers that this leaves are thin enough for end_tidy_ring to remove.
#define MAX_NUDGE 3e-7

#define NO_TWIN UINT32_MAX

enum {
    MAX_CROSSINGS = 1000000, // This is for one polygon and its areas.
};

// An edge has the number of the vertex that it starts from.
typedef struct {
    Vertex start, end;
    uint32_t ring;
} Edge;

// A crossing is listed for both of its edges, with one `number`.
typedef struct {
    Vertex at;
    double along; // from 0 at the edge's start to 1 at its end
    uint32_t edge, other_ring, number;
} EdgeCrossing;

// A vertex or a crossing, and the piece of its ring that leads to the next node.
typedef struct {
    Vertex at;
    uint32_t previous, next;
    uint32_t twin; // the node of the same crossing in the other ring
    bool is_kept;
} Node;

typedef struct {
    bool holds_point; // It holds the point that is being followed along another ring.
    bool crosses_polygon, holds_polygon;
} RingState;

typedef struct {
    const Rings *rings;
    Edge *edges;
    RingState *states;
    size_t holding_areas; // This counts the areas whose `holds_point` is set.
    BoundsTree tree;
    ItemNumbers near;
    ARRAY_OF(EdgeCrossing) crossings;
    ARRAY_OF(Node) nodes;
    uint32_t *node_of_crossing; // by number; it is the first of the two nodes, plus one
    size_t *steps;
    Report *report;
} Subtraction;

bool count_subtraction_steps(size_t *steps, size_t more, Report *report) {
    *steps += more;
    return *steps <= MAX_SUBTRACTION_STEPS ||
           fail(report,
                "cutting out the excluded areas takes more than %zu comparisons of edges; "
                "simplify the outlines",
                MAX_SUBTRACTION_STEPS);
}

static Vertex nudged(Vertex vertex, size_t ring) {
    return (Vertex){{vertex.at[0] + MAX_NUDGE * fmod((double)ring * 0.7548776662466927, 1),
                     vertex.at[1] + MAX_NUDGE * fmod((double)ring * 0.5698402909980532, 1)}};
}

static void list_edges(const Rings *rings, Edge *edges) {
    for (uint32_t ring = 0; ring < rings->ends.count; ring++) {
        const Vertex *at = ring_vertices(rings, ring);
        for (size_t i = 0, count = ring_length(rings, ring); i < count; i++)
            *edges++ = (Edge){.start = nudged(at[i], ring),
                              .end = nudged(at[(i + 1) % count], ring),
                              .ring = ring};
    }
}

static Bounds edge_bounds(const void *edges, size_t index) {
    const Edge *edge = (const Edge *)edges + index;
    return joined_bounds(bounds_of_point(edge->start.at[0], edge->start.at[1]),
                         bounds_of_point(edge->end.at[0], edge->end.at[1]));
}

static bool find_edges(Subtraction *work, Bounds window) {
    return bounds_tree_find(&work->tree, window, &work->near, work->report) &&
           count_subtraction_steps(work->steps, work->near.count, work->report);
}

// Returns whether the ends of `edge` lie on both sides of `line`, and how far along it meets that.
static bool straddles(const Edge *edge, const Edge *line, double *along) {
    double start = side_of_line(line->start, line->end, edge->start),
           end = side_of_line(line->start, line->end, edge->end);
    if ((start > 0) == (end > 0))
        return false;
    *along = start / (start - end);
    return true;
}

static void add_crossing(Subtraction *work, uint32_t one, uint32_t other) {
    const Edge *a = &work->edges[one], *b = &work->edges[other];
    double along_a, along_b;
    if (!straddles(a, b, &along_a) || !straddles(b, a, &along_b))
        return;
    uint32_t number = (uint32_t)(work->crossings.count / 2);
    if (number == MAX_CROSSINGS)
        fail(work->report, "outlines cross each other more than %d times; simplify them",
             MAX_CROSSINGS);
    if (failed(work->report) || !ARRAY_RESERVE(work->crossings, 2, work->report))
        return;
    Vertex at = {{a->start.at[0] + along_a * (a->end.at[0] - a->start.at[0]),
                  a->start.at[1] + along_a * (a->end.at[1] - a->start.at[1])}};
    work->crossings.items[work->crossings.count++] = (EdgeCrossing){
        .at = at, .along = along_a, .edge = one, .other_ring = b->ring, .number = number};
    work->crossings.items[work->crossings.count++] = (EdgeCrossing){
        .at = at, .along = along_b, .edge = other, .other_ring = a->ring, .number = number};
    work->states[b->ring].crosses_polygon |= a->ring == 0;
}

// Finds where a ring crosses the rings after it.
static void find_crossings(Subtraction *work, size_t ring) {
    size_t end = work->rings->ends.items[ring];
    for (size_t edge = ring_start(work->rings, ring);
         edge < end && find_edges(work, edge_bounds(work->edges, edge)); edge++)
        for (size_t i = 0; i < work->near.count; i++) {
            uint32_t other = work->near.items[i];
            if (other >= end && !work->states[work->edges[other].ring].holds_polygon)
                add_crossing(work, (uint32_t)edge, other);
        }
}

static void pass_border(Subtraction *work, size_t ring) {
    bool holds = work->states[ring].holds_point ^= true;
    if (ring)
        work->holding_areas = holds ? work->holding_areas + 1 : work->holding_areas - 1;
}

// Passes the border of each other ring on the way from far right to this ring's first vertex. A
// second call leads out again.
static void pass_borders_to_start(Subtraction *work, size_t ring) {
    Vertex point = work->edges[ring_start(work->rings, ring)].start;
    if (!find_edges(work, (Bounds){{point.at[0], point.at[1]}, {INFINITY, point.at[1]}}))
        return;
    for (size_t i = 0; i < work->near.count; i++) {
        const Edge *edge = &work->edges[work->near.items[i]];
        bool ends_below = edge->end.at[1] > point.at[1];
        if (edge->ring != ring && !work->states[edge->ring].holds_polygon &&
            ends_below != (edge->start.at[1] > point.at[1]) &&
            ends_below == (side_of_line(edge->start, edge->end, point) > 0))
            pass_border(work, edge->ring);
    }
}

static void find_areas_around_polygon(Subtraction *work) {
    pass_borders_to_start(work, 0);
    for (size_t ring = 1; ring < work->rings->ends.count; ring++) {
        RingState *state = &work->states[ring];
        state->holds_polygon = state->holds_point && !state->crosses_polygon;
        state->holds_point = false;
    }
    work->holding_areas = 0;
}

static int compare_crossings(const void *a, const void *b) {
    const EdgeCrossing *first = a, *second = b;
    if (first->edge != second->edge)
        return first->edge < second->edge ? -1 : 1;
    if (first->along != second->along)
        return first->along < second->along ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

static uint32_t add_node(Subtraction *work, size_t ring, Vertex at) {
    uint32_t node = (uint32_t)work->nodes.count++;
    work->nodes.items[node] =
        (Node){.at = at,
               .previous = node - 1,
               .next = node + 1,
               .twin = NO_TWIN,
               .is_kept = !work->holding_areas && (ring == 0 || work->states[0].holds_point)};
    return node;
}

static void add_crossing_node(Subtraction *work, size_t ring, const EdgeCrossing *crossing) {
    pass_border(work, crossing->other_ring);
    uint32_t node = add_node(work, ring, crossing->at),
             *earlier = &work->node_of_crossing[crossing->number];
    if (*earlier) {
        work->nodes.items[node].twin = *earlier - 1;
        work->nodes.items[*earlier - 1].twin = node;
    }
    *earlier = node + 1;
}

// `*crossing` is the index of the next of the sorted crossings. Returns whether the ring starts
// inside the polygon.
static bool split_ring(Subtraction *work, size_t ring, size_t *crossing) {
    uint32_t first = (uint32_t)work->nodes.count;
    pass_borders_to_start(work, ring);
    bool starts_inside = work->states[0].holds_point;
    for (size_t edge = ring_start(work->rings, ring); edge < work->rings->ends.items[ring];
         edge++) {
        add_node(work, ring, work->edges[edge].start);
        while (*crossing < work->crossings.count && work->crossings.items[*crossing].edge == edge)
            add_crossing_node(work, ring, &work->crossings.items[(*crossing)++]);
    }
    uint32_t last = (uint32_t)work->nodes.count - 1;
    work->nodes.items[first].previous = last;
    work->nodes.items[last].next = first;
    pass_borders_to_start(work, ring);
    return starts_inside;
}

// Returns whether any area cuts the polygon.
static bool split_rings(Subtraction *work, bool *cuts) {
    size_t ring_count = work->rings->ends.count, crossing = 0;
    find_crossings(work, 0);
    find_areas_around_polygon(work);
    for (size_t ring = 1; ring + 1 < ring_count; ring++)
        if (!work->states[ring].holds_polygon)
            find_crossings(work, ring);
    size_t count = work->crossings.count;
    if (failed(work->report) ||
        !ARRAY_RESERVE(work->nodes, work->rings->vertices.count + count, work->report) ||
        !(work->node_of_crossing = array_of_zeros(count / 2, sizeof(uint32_t), work->report)))
        return false;
    if (count)
        qsort(work->crossings.items, count, sizeof(EdgeCrossing), compare_crossings);
    bool is_cut = false;
    for (size_t ring = 0; ring < ring_count && !failed(work->report); ring++) {
        const RingState *state = &work->states[ring];
        cuts[ring] =
            !state->holds_polygon && (split_ring(work, ring, &crossing) || state->crosses_polygon);
        is_cut |= cuts[ring];
    }
    return is_cut && !failed(work->report);
}

// Only a ring that crosses itself is ever followed backwards.
static void link_pieces(Node *nodes, uint32_t start, Rings *to, Report *report) {
    uint32_t at = start;
    for (bool goes_forwards = true; !failed(report);) {
        uint32_t piece = goes_forwards ? at : nodes[at].previous;
        if (!nodes[piece].is_kept)
            break;
        nodes[piece].is_kept = false;
        (void)ARRAY_APPEND(to->vertices, nodes[at].at, report);
        at = goes_forwards ? nodes[at].next : piece;
        if (nodes[at].twin != NO_TWIN) {
            at = nodes[at].twin;
            goes_forwards = nodes[at].is_kept;
        }
    }
    if (at == start)
        end_tidy_ring(to, report);
    else
        fail(report, "an excluded area runs too close to another outline to be cut out; move it");
}

bool subtract_rings(Rings *rings, bool *cuts, size_t *steps, Report *report) {
    size_t count = rings->vertices.count;
    Subtraction work = {.rings = rings,
                        .edges = array_of_zeros(count, sizeof(Edge), report),
                        .states = array_of_zeros(rings->ends.count, sizeof(RingState), report),
                        .steps = steps,
                        .report = report};
    bool is_cut = false;
    if (work.edges && work.states) {
        list_edges(rings, work.edges);
        // Sorting an edge into the tree costs about as much as this many looks at one.
        is_cut = count_subtraction_steps(steps, 16 * count, report) &&
                 bounds_tree_of_scatter(&work.tree, work.edges, count, edge_bounds, report) &&
                 split_rings(&work, cuts);
    }
    rings->vertices.count = is_cut ? 0 : rings->ends.items[0];
    rings->ends.count = is_cut ? 0 : 1;
    for (uint32_t i = 0; is_cut && i < work.nodes.count && !failed(report); i++)
        if (work.nodes.items[i].is_kept)
            link_pieces(work.nodes.items, i, rings, report);
    bounds_tree_release(&work.tree);
    free(work.edges);
    free(work.states);
    free(work.near.items);
    free(work.crossings.items);
    free(work.nodes.items);
    free(work.node_of_crossing);
    return !failed(report);
}
