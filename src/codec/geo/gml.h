// GMLJP2 states where a JPEG 2000 image lies as a grid in GML, as the products of Sentinel-2 do.
#pragma once

#include "codec/codec.h"

// Gives the source the place that the document states. Returns false unless that is a grid whose
// rows run east and whose columns run south, in a CRS that has an EPSG code.
bool read_gml_place(Source *source, Bytes document, Report *report);
