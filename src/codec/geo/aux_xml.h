// NAME.aux.xml is the sidecar in which GDAL keeps what an image's format has no room for.
#pragma once

#include "codec/byte_array.h"
#include "codec/geo/georeference.h"
#include "codec/geo/items.h"

// These are the names of a band's elements.
extern const char *const aux_fact_names[FACT_COUNT];

// Lets the document overrule what the source and the draft say. Errors name `path`. Returns whether
// the document has a transform or control points.
bool read_aux_xml(Source *source, Bytes xml, const char *path, Georeference *draft, Report *report);

// Whether the document can state the whole CRS of an image. Some can be stated only by GeoKeys.
bool aux_xml_holds_crs(const Metadata *metadata, Report *report);

// Appends the document for a result of this shape.
void write_aux_xml(ByteArray *xml, const Metadata *metadata, Shape shape, Report *report);
