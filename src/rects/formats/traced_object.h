// Makes a box and its figure from the outlines that someone has traced on a slide.
#pragma once

#include "rects/bounds_tree.h"
#include "rects/formats/reader.h"
#include "rects/polygons.h"

typedef struct {
    Reader *reader;
    size_t line;
    Bounds bounds;
    size_t vertices;
} TracedObject;

static inline TracedObject traced_object(Reader *reader, size_t line) {
    return (TracedObject){.reader = reader, .line = line, .bounds = EMPTY_BOUNDS};
}

Bounds bounds_of_vertices(const Vertex *vertices, size_t count);

// Returns whether a vertex is neither NaN nor beyond FARTHEST_POINT. Readers refuse all others.
bool is_sound_vertex(Vertex vertex);
bool refuse_unsound_vertex(Reader *reader, size_t line);

// Returns the number of an outline's vertices, not counting a last one that repeats the first.
size_t open_length(const Vertex *vertices, size_t count);
// Adds an outline to `rings`, so that it runs clockwise, or the other way if it is a hole.
bool add_turned_ring(Rings *rings, const Vertex *vertices, size_t count, bool is_hole,
                     Report *report);

// Adds the rings as one polygon, in which lines that go there and back lead to the holes. The rings
// are left empty.
void trace_polygon(TracedObject *object, Rings *rings);
void trace_line(TracedObject *object, const Vertex *vertices, size_t count);
void trace_point(TracedObject *object, Vertex vertex);
// Adds the box to the list's first entry, unless nothing was traced. The object is then empty
// again.
bool end_traced_object(TracedObject *object, uint32_t class_number);

// Warns of the outlines that were left out because they have too few vertices for their kind.
void warn_of_stubs(Reader *reader, size_t count);
