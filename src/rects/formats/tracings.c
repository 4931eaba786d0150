#include "rects/formats/tracings.h"

#include "rects/subtraction.h"

enum {
    // This is lower than MAX_VERTICES, because XML takes far longer to parse than JSON does.
    MAX_XML_VERTICES = 1000000,
};

// These are multiples of 4, so that an ellipse keeps its bounds.
enum {
    MIN_ELLIPSE_VERTICES = 64,
    MAX_ELLIPSE_VERTICES = 1024,
};

// In pixels, this is how far the polygon that stands for an ellipse may lie inside it.
#define ELLIPSE_TOLERANCE 0.25

uint32_t tracings_class(Tracings *tracings, Span name, Report *report) {
    return name.length ? names_add(&tracings->class_names, name, report) : NO_NAME;
}

static size_t present_start(const Tracings *tracings) {
    return ring_start(&tracings->paths, tracings->paths.ends.count);
}

bool tracings_add_vertex(Tracings *tracings, XmlFile *file, const char **attributes) {
    Reader *reader = file->reader;
    Vertex vertex;
    if (!xml_file_number(file, attribute_text(attributes, "X"), &vertex.at[0]) ||
        !xml_file_number(file, attribute_text(attributes, "Y"), &vertex.at[1]))
        return FAIL_IN_XML(file, "a vertex lacks its X or Y; correct or remove it");
    if (!is_sound_vertex(vertex))
        return refuse_unsound_vertex(reader, xml_line(&file->xml));
    if (tracings->paths.vertices.count - present_start(tracings) > MAX_XML_VERTICES)
        return refuse_large_shape(reader, xml_line(&file->xml), MAX_XML_VERTICES, "vertices");
    return ARRAY_APPEND(tracings->paths.vertices, vertex, reader->report);
}

static void add_rectangle(Rings *paths, Bounds bounds, Report *report) {
    for (size_t i = 0; i < 4; i++) {
        Vertex corner = {{i == 1 || i == 2 ? bounds.to[0] : bounds.from[0],
                          i < 2 ? bounds.from[1] : bounds.to[1]}};
        (void)ARRAY_APPEND(paths->vertices, corner, report);
    }
}

static void add_ellipse(Rings *paths, Bounds bounds, Report *report) {
    double across = (bounds.to[0] - bounds.from[0]) / 2, down = (bounds.to[1] - bounds.from[1]) / 2;
    size_t count = MIN_ELLIPSE_VERTICES;
    while (count < MAX_ELLIPSE_VERTICES &&
           fmax(across, down) * (1 - cos(M_PI / (double)count)) > ELLIPSE_TOLERANCE)
        count *= 2;
    for (size_t i = 0; i < count; i++) {
        double angle = 2 * M_PI * (double)i / (double)count;
        Vertex vertex = {
            {bounds.from[0] + across * (1 + cos(angle)), bounds.from[1] + down * (1 + sin(angle))}};
        (void)ARRAY_APPEND(paths->vertices, vertex, report);
    }
}

void tracings_end_shape(Tracings *tracings, Tracing shape, Report *report) {
    Rings *paths = &tracings->paths;
    size_t start = present_start(tracings), count = paths->vertices.count - start;
    const Vertex *vertices = count ? paths->vertices.items + start : NULL;
    if (shape.kind != TRACING_POINTS)
        count = open_length(vertices, count);
    bool is_corners =
        shape.kind == TRACING_ELLIPSE || (shape.kind == TRACING_RECTANGLE && count == 2);
    size_t needed = shape.kind == TRACING_POINTS ? 1 : is_corners ? 2 : 3;
    paths->vertices.count = start;
    if (shape.kind == TRACING_MEASURE || count < needed) {
        tracings->stubs += shape.kind != TRACING_MEASURE;
        return;
    }
    if (shape.kind == TRACING_ELLIPSE)
        add_ellipse(paths, bounds_of_vertices(vertices, count), report);
    else if (is_corners)
        add_rectangle(paths, bounds_of_vertices(vertices, count), report);
    else
        paths->vertices.count += count;
    if (ARRAY_RESERVE(tracings->shapes, 1, report) && end_ring(paths, report))
        tracings->shapes.items[tracings->shapes.count++] = shape;
}

typedef struct {
    size_t path;
    Bounds bounds;
    bool has_cut;
} Exclusion;

typedef struct {
    ARRAY_OF(Exclusion) all;
    BoundsTree tree;
    ItemNumbers near;
} Exclusions;

static Bounds path_bounds(const Rings *paths, size_t path) {
    return bounds_of_vertices(ring_vertices(paths, path), ring_length(paths, path));
}

static Bounds exclusion_bounds(const void *exclusions, size_t index) {
    return ((const Exclusion *)exclusions)[index].bounds;
}

static bool add_path(Rings *to, const Rings *paths, size_t path, bool is_hole, Report *report) {
    return add_turned_ring(to, ring_vertices(paths, path), ring_length(paths, path), is_hole,
                           report);
}

// `polygon` has one ring, and gets the outlines of what the exclusions leave of it.
static void cut_out(Tracings *tracings, Exclusions *exclusions, Rings *polygon, Report *report) {
    Bounds bounds = path_bounds(polygon, 0);
    ItemNumbers *near = &exclusions->near;
    if (!bounds_tree_find(&exclusions->tree, bounds, near, report) ||
        !count_subtraction_steps(&tracings->steps, near->count, report))
        return;
    size_t count = 0;
    for (size_t i = 0; i < near->count; i++)
        if (bounds_touch(exclusions->all.items[near->items[i]].bounds, bounds))
            near->items[count++] = near->items[i];
    near->count = count;
    sort_item_numbers(near);
    for (size_t i = 0; i < count; i++)
        add_path(polygon, &tracings->paths, exclusions->all.items[near->items[i]].path, true,
                 report);
    bool *cuts = count && !failed(report) ? array_of_zeros(1 + count, sizeof *cuts, report) : NULL;
    if (cuts && subtract_rings(polygon, cuts, &tracings->steps, report))
        for (size_t i = 0; i < count; i++)
            exclusions->all.items[near->items[i]].has_cut |= cuts[1 + i];
    free(cuts);
}

static void add_objects(Tracings *tracings, size_t index, Exclusions *exclusions, Rings *polygon,
                        Reader *reader) {
    const Tracing *shape = &tracings->shapes.items[index];
    const Rings *paths = &tracings->paths;
    uint32_t class_number =
        shape->class_name == NO_NAME
            ? NO_NAME
            : box_list_class(reader->list, names_text(&tracings->class_names, shape->class_name),
                             reader->report);
    TracedObject object = traced_object(reader, shape->line);
    if (shape->kind == TRACING_POINTS) {
        for (size_t i = 0; i < ring_length(paths, index); i++) {
            trace_point(&object, ring_vertices(paths, index)[i]);
            end_traced_object(&object, class_number);
        }
        return;
    }
    if (!add_path(polygon, paths, index, false, reader->report))
        return;
    if (exclusions->all.count) {
        Report own = {0};
        cut_out(tracings, exclusions, polygon, &own);
        if (own.blames_system)
            fail_out_of_memory(reader->report);
        else if (failed(&own))
            FAIL_AT_LINE(reader, shape->line, "%s", own.cause);
    }
    if (!failed(reader->report))
        trace_polygon(&object, polygon);
    end_traced_object(&object, class_number);
}

static bool is_exclusion(const Tracing *shape) {
    return shape->is_excluded && shape->kind != TRACING_POINTS;
}

bool tracings_make_objects(Tracings *tracings, Reader *reader) {
    Report *report = reader->report;
    Exclusions exclusions = {0};
    Rings polygon = {0};
    for (size_t i = 0; i < tracings->shapes.count; i++)
        if (is_exclusion(&tracings->shapes.items[i]))
            (void)ARRAY_APPEND(exclusions.all,
                               ((Exclusion){.path = i, .bounds = path_bounds(&tracings->paths, i)}),
                               report);
    if (exclusions.all.count)
        bounds_tree_of_scatter(&exclusions.tree, exclusions.all.items, exclusions.all.count,
                               exclusion_bounds, report);
    for (size_t i = 0; i < tracings->shapes.count && !failed(report); i++)
        if (!is_exclusion(&tracings->shapes.items[i]))
            add_objects(tracings, i, &exclusions, &polygon, reader);
    for (size_t i = 0; i < exclusions.all.count; i++)
        tracings->idle_exclusions += !exclusions.all.items[i].has_cut;
    tracings->shapes.count = tracings->paths.vertices.count = tracings->paths.ends.count = 0;
    rings_release(&polygon);
    bounds_tree_release(&exclusions.tree);
    free(exclusions.all.items);
    free(exclusions.near.items);
    return !failed(report);
}

bool tracings_finish(Tracings *tracings, Reader *reader) {
    if (!tracings_make_objects(tracings, reader) ||
        box_list_entry(reader->list, span_of(""), reader->report) == NO_NAME)
        return false;
    size_t idle = tracings->idle_exclusions;
    warn_of_stubs(reader, tracings->stubs);
    if (idle)
        add_warning(reader->report, "%s: %zu excluded %s left out for not overlapping any outline",
                    reader->file.name, idle, idle == 1 ? "area was" : "areas were");
    return true;
}

void tracings_release(Tracings *tracings) {
    free(tracings->shapes.items);
    rings_release(&tracings->paths);
    names_release(&tracings->class_names);
}
