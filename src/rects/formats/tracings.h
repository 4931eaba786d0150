// The shapes of ASAP's and ImageScope's XML. There a hole is a shape of its own, which may come
// anywhere in the file, so shapes are collected before they become objects.
#pragma once

#include "rects/formats/traced_object.h"
#include "rects/formats/xml_file.h"

typedef enum {
    TRACING_POLYGON,
    TRACING_RECTANGLE, // It has two opposite corners, or all four.
    TRACING_ELLIPSE,   // It has the corners of its bounds.
    TRACING_POINTS,
    TRACING_MEASURE, // A ruler or an arrow is no object.
} TracingKind;

typedef struct {
    TracingKind kind;
    uint32_t class_name; // an index in `class_names`, or NO_NAME
    bool is_excluded;    // It is cut out of the polygons that it overlaps.
    size_t line;
} Tracing;

// A zeroed Tracings is empty.
typedef struct {
    ARRAY_OF(Tracing) shapes;
    Rings paths; // There is one for each shape.
    Names class_names;
    size_t stubs, idle_exclusions, steps;
} Tracings;

// Returns the index of a name in `class_names`, or NO_NAME if it is empty.
uint32_t tracings_class(Tracings *tracings, Span name, Report *report);
// Adds the vertex that an element's X and Y give to the present shape.
bool tracings_add_vertex(Tracings *tracings, XmlFile *file, const char **attributes);
// Makes a shape from the vertices added since the last one.
void tracings_end_shape(Tracings *tracings, Tracing shape, Report *report);
// Adds the shapes so far to the list as objects, and forgets them.
bool tracings_make_objects(Tracings *tracings, Reader *reader);
// Makes the last objects, and warns of the shapes that were left out.
bool tracings_finish(Tracings *tracings, Reader *reader);
void tracings_release(Tracings *tracings);
