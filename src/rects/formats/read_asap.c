// ASAP's XML, in which CAMELYON and other challenges publish their outlines.
#include "rects/formats/tracings.h"

// A <Coordinate> states its place in the outline, which need not be its place in the file.
typedef struct {
    double order;
    size_t index;
    Vertex vertex;
} Coordinate;

typedef struct {
    Tracings tracings;
    Tracing shape;
    bool is_in_shape, is_unordered;
    ARRAY_OF(Coordinate) coordinates;
} Asap;

// ASAP itself fills a spline as the polygon of its points.
static void start_shape(XmlFile *file, Asap *asap, const char **attributes) {
    static const TracingKind kinds[] = {TRACING_POLYGON,   TRACING_POLYGON, TRACING_POLYGON,
                                        TRACING_RECTANGLE, TRACING_POINTS,  TRACING_POINTS,
                                        TRACING_MEASURE};
    Span type = attribute_text(attributes, "Type"),
         group = attribute_text(attributes, "PartOfGroup");
    int known = index_among(type, "Polygon Spline None Rectangle Dot PointSet Measurement");
    if (asap->is_in_shape)
        FAIL_IN_XML(file,
                    "an <Annotation> lies inside another; put it directly under <Annotations>");
    else if (known < 0)
        FAIL_IN_XML(file, "the Type '%.*s' is none of ASAP's; correct or remove the annotation",
                    QUOTED(type));
    else
        asap->shape =
            (Tracing){.kind = kinds[known],
                      .class_name = span_is(group, "None") ? NO_NAME
                                                           : tracings_class(&asap->tracings, group,
                                                                            file->reader->report),
                      .line = xml_line(&file->xml)};
    asap->is_in_shape = true, asap->is_unordered = false;
    asap->coordinates.count = 0;
}

static void add_coordinate(XmlFile *file, Asap *asap, const char **attributes) {
    const Rings *paths = &asap->tracings.paths;
    size_t index = asap->coordinates.count;
    Coordinate added = {.order = (double)index, .index = index};
    Span order = attribute_text(attributes, "Order");
    if (!asap->is_in_shape)
        FAIL_IN_XML(file, "a <Coordinate> lies outside any <Annotation>; move it into one");
    else if (order.length && !parse_id(order, &added.order))
        FAIL_IN_XML(file, "the Order '%.*s' is not a whole number; correct it", QUOTED(order));
    if (failed(file->reader->report) || !tracings_add_vertex(&asap->tracings, file, attributes))
        return;
    added.vertex = paths->vertices.items[paths->vertices.count - 1];
    asap->is_unordered |= index && added.order < asap->coordinates.items[index - 1].order;
    (void)ARRAY_APPEND(asap->coordinates, added, file->reader->report);
}

static void on_start(XmlFile *file, Span name, const char **attributes) {
    if (index_among(name, "Coordinate") == 0)
        add_coordinate(file, file->state, attributes);
    else if (index_among(name, "Annotation") == 0)
        start_shape(file, file->state, attributes);
}

static int compare_orders(const void *a, const void *b) {
    const Coordinate *first = a, *second = b;
    return first->order != second->order
               ? (first->order > second->order) - (first->order < second->order)
               : (first->index > second->index) - (first->index < second->index);
}

static void on_end(XmlFile *file, Span name) {
    Asap *asap = file->state;
    if (index_among(name, "Annotation") != 0 || failed(file->reader->report))
        return;
    Rings *paths = &asap->tracings.paths;
    size_t count = asap->coordinates.count;
    if (asap->is_unordered) {
        qsort(asap->coordinates.items, count, sizeof(Coordinate), compare_orders);
        for (size_t i = 0; i < count; i++)
            paths->vertices.items[paths->vertices.count - count + i] =
                asap->coordinates.items[i].vertex;
    }
    tracings_end_shape(&asap->tracings, asap->shape, file->reader->report);
    asap->is_in_shape = false;
}

static bool has_only_groups(const Names *groups, const char *allowed) {
    for (uint32_t i = 0; i < names_count(groups); i++)
        if (index_among(names_text(groups, i), allowed) < 0)
            return false;
    return true;
}

// CAMELYON16 calls its exclusions "_2" or "Exclusion", and CAMELYON17 "normal". In a file with
// other groups than theirs, "_2" and "normal" are classes like any other.
static const char *excluded_groups(const Names *groups) {
    if (names_count(groups) > 1 && has_only_groups(groups, "_0 _1 _2 Tumor Exclusion"))
        return "_2 Exclusion";
    if (names_count(groups) > 1 && has_only_groups(groups, "metastases normal"))
        return "normal";
    return "Exclusion";
}

static bool finish(XmlFile *file) {
    Tracings *tracings = &((Asap *)file->state)->tracings;
    const char *excluded = excluded_groups(&tracings->class_names);
    for (size_t i = 0; i < tracings->shapes.count; i++) {
        Tracing *shape = &tracings->shapes.items[i];
        shape->is_excluded =
            shape->class_name != NO_NAME &&
            index_among(names_text(&tracings->class_names, shape->class_name), excluded) >= 0;
    }
    file->reader->list->is_of_one_image = true;
    return tracings_finish(tracings, file->reader);
}

static void release(void *state) {
    Asap *asap = state;
    tracings_release(&asap->tracings);
    free(asap->coordinates.items);
}

const XmlFormat asap_format = {.state_bytes = sizeof(Asap),
                               .start = on_start,
                               .end = on_end,
                               .finish = finish,
                               .release = release};
