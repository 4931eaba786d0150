#include "rects/formats/traced_object.h"

#include "rects/outlines.h"

Bounds bounds_of_vertices(const Vertex *vertices, size_t count) {
    Bounds bounds = EMPTY_BOUNDS;
    for (size_t i = 0; i < count; i++)
        bounds = joined_bounds(bounds, bounds_of_point(vertices[i].at[0], vertices[i].at[1]));
    return bounds;
}

bool is_sound_vertex(Vertex vertex) {
    return fabs(vertex.at[0]) <= FARTHEST_POINT && fabs(vertex.at[1]) <= FARTHEST_POINT;
}

bool refuse_unsound_vertex(Reader *reader, size_t line) {
    return FAIL_AT_LINE(
        reader, line, "a coordinate is NaN, infinite or beyond 10^9; correct or remove its shape");
}

size_t open_length(const Vertex *vertices, size_t count) {
    return count - (count > 1 && vertices[0].at[0] == vertices[count - 1].at[0] &&
                    vertices[0].at[1] == vertices[count - 1].at[1]);
}

bool add_turned_ring(Rings *rings, const Vertex *vertices, size_t count, bool is_hole,
                     Report *report) {
    if (!ARRAY_RESERVE(rings->vertices, count, report))
        return false;
    bool reverses = (signed_area(vertices, count) < 0) != is_hole;
    for (size_t i = 0; i < count; i++)
        rings->vertices.items[rings->vertices.count++] = vertices[reverses && i ? count - i : i];
    return end_ring(rings, report);
}

static void add_part(TracedObject *object, const Vertex *vertices, size_t count, PartKind kind) {
    Reader *reader = object->reader;
    Figures *figures = &reader->list->figures;
    object->bounds = joined_bounds(object->bounds, bounds_of_vertices(vertices, count));
    object->vertices += count;
    if (!reader->options->reads_shapes || failed(reader->report))
        return;
    for (size_t i = 0; i < count; i++)
        add_point(figures, vertices[i].at[0], vertices[i].at[1], reader->report);
    if (kind == PART_KEYPOINTS)
        add_point(figures, 2, 0, reader->report);
    end_part(figures, kind, reader->report);
}

void trace_polygon(TracedObject *object, Rings *rings) {
    Reader *reader = object->reader;
    if (!reader->options->reads_shapes || join_rings(rings, reader->report))
        add_part(object, rings->vertices.items, rings->vertices.count, PART_POLYGON);
    rings->vertices.count = rings->ends.count = 0;
}

void trace_line(TracedObject *object, const Vertex *vertices, size_t count) {
    add_part(object, vertices, count, PART_LINE);
}

void trace_point(TracedObject *object, Vertex vertex) {
    add_part(object, &vertex, 1, PART_KEYPOINTS);
}

bool end_traced_object(TracedObject *object, uint32_t class_number) {
    TracedObject ended = *object;
    Reader *reader = ended.reader;
    *object = traced_object(reader, ended.line);
    if (!ended.vertices)
        return !failed(reader->report);
    if (ended.vertices > MAX_VERTICES)
        return refuse_large_shape(reader, ended.line, MAX_VERTICES, "vertices");
    Bounds bounds = ended.bounds;
    Box box = box_from_edges(bounds.from[0], bounds.from[1], bounds.to[0], bounds.to[1]);
    box.figure = end_figure(&reader->list->figures);
    box.class_number = class_number;
    return box_list_add(reader->list, box, 0, ended.line, reader->report);
}

void warn_of_stubs(Reader *reader, size_t count) {
    if (count)
        add_warning(reader->report, "%s: %zu %s left out for having too few vertices",
                    reader->file.name, count, count == 1 ? "outline was" : "outlines were");
}
