// The XML of Aperio's ImageScope. Each <Annotation> is a layer, and each <Region> in it a shape.
// HALO writes the same elements, with words for the types and <V> for <Vertex>.
#include <stdio.h>

#include "rects/formats/tracings.h"

typedef struct {
    Tracings tracings;
    Tracing shape;
    bool is_in_shape, has_elements, has_regions;
    size_t layers;
    // These are indices in the names of classes, or NO_NAME. A region's class is the layer's name,
    // or else its own text, or else the layer's description, or else the layer's number.
    uint32_t layer_name, layer_description, layer_number;
} Aperio;

static void start_layer(Aperio *aperio, const char **attributes, Report *report) {
    char number[128];
    Span id = attribute_text(attributes, "Id");
    aperio->layers++;
    if (id.length)
        snprintf(number, sizeof number, "Layer %.*s", QUOTED(id));
    else
        snprintf(number, sizeof number, "Layer %zu", aperio->layers);
    aperio->layer_name =
        tracings_class(&aperio->tracings, attribute_text(attributes, "Name"), report);
    aperio->layer_description = NO_NAME;
    aperio->layer_number = tracings_class(&aperio->tracings, span_of(number), report);
}

// A layer's attribute that has no value, as in MoNuSAC, is named after the class.
static void take_attribute(Aperio *aperio, const char **attributes, Report *report) {
    Span name = attribute_text(attributes, "Name"), value = attribute_text(attributes, "Value");
    uint32_t *class_name =
        aperio->is_in_shape ? &aperio->shape.class_name : &aperio->layer_description;
    if (!aperio->is_in_shape && !span_is(name, "Description"))
        value = value.length ? span_of("") : name;
    if (*class_name == NO_NAME && !is_number(value))
        *class_name = tracings_class(&aperio->tracings, value, report);
}

static void start_shape(XmlFile *file, Aperio *aperio, const char **attributes) {
    static const TracingKind kinds[] = {TRACING_POLYGON, TRACING_RECTANGLE, TRACING_ELLIPSE,
                                        TRACING_MEASURE, TRACING_MEASURE,   TRACING_POINTS};
    Span type = attribute_text(attributes, "Type");
    int known = type.length
                    ? index_among(type, "0 1 2 3 4 5 Polygon Rectangle Ellipse Arrow Ruler Pin")
                    : 0;
    if (aperio->is_in_shape || !aperio->layers)
        FAIL_IN_XML(
            file,
            "a <Region> lies elsewhere than in the <Regions> of an <Annotation>; move it there");
    else if (known < 0)
        FAIL_IN_XML(file, "the Type '%.*s' is none of ImageScope's; correct or remove the region",
                    QUOTED(type));
    else
        aperio->shape =
            (Tracing){.kind = kinds[(size_t)known % COUNT_OF(kinds)],
                      .class_name = aperio->layer_name != NO_NAME
                                        ? aperio->layer_name
                                        : tracings_class(&aperio->tracings,
                                                         attribute_text(attributes, "Text"),
                                                         file->reader->report),
                      .is_excluded = is_set_flag(attribute_text(attributes, "NegativeROA")),
                      .line = xml_line(&file->xml)};
    aperio->is_in_shape = aperio->has_regions = true;
}

static void on_start(XmlFile *file, Span name, const char **attributes) {
    Aperio *aperio = file->state;
    Report *report = file->reader->report;
    bool is_vertex = span_is(name, "Vertex") || span_is(name, "V");
    if (is_vertex && aperio->is_in_shape)
        tracings_add_vertex(&aperio->tracings, file, attributes);
    else if (is_vertex)
        FAIL_IN_XML(file, "a vertex lies outside any <Region>; move it into one");
    else if (span_is(name, "Region"))
        start_shape(file, aperio, attributes);
    else if (span_is(name, "Attribute") && aperio->layers)
        take_attribute(aperio, attributes, report);
    else if (span_is(name, "Annotation") && file->xml.depth == 2)
        start_layer(aperio, attributes, report);
    else if (span_is(name, "Regions"))
        aperio->has_regions = true;
    else
        aperio->has_elements |= file->xml.depth > 1;
}

// A negative region is cut out of its own layer only.
static void on_end(XmlFile *file, Span name) {
    Aperio *aperio = file->state;
    Tracing *shape = &aperio->shape;
    if (failed(file->reader->report))
        return;
    if (span_is(name, "Region")) {
        if (shape->class_name == NO_NAME)
            shape->class_name = aperio->layer_description != NO_NAME ? aperio->layer_description
                                                                     : aperio->layer_number;
        tracings_end_shape(&aperio->tracings, *shape, file->reader->report);
        aperio->is_in_shape = false;
    } else if (file->xml.depth == 2) {
        tracings_make_objects(&aperio->tracings, file->reader);
    }
}

static bool finish(XmlFile *file) {
    Aperio *aperio = file->state;
    if (aperio->has_elements && !aperio->has_regions)
        return FAIL_AT_LINE(file->reader, 0,
                            "this XML starts as ImageScope's does, but has no <Regions>; export it "
                            "as ImageScope's, ASAP's or Pascal VOC's");
    file->reader->list->is_of_one_image = true;
    file->reader->list->counts_from_scan_corner = true;
    return tracings_finish(&aperio->tracings, file->reader);
}

static void release(void *state) {
    tracings_release(&((Aperio *)state)->tracings);
}

const XmlFormat aperio_format = {.state_bytes = sizeof(Aperio),
                                 .start = on_start,
                                 .end = on_end,
                                 .finish = finish,
                                 .release = release};
