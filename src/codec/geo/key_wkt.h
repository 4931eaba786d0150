// This turns GeoKeys into text that GDAL takes for a CRS.
#pragma once

#include "codec/byte_array.h"
#include "codec/geo/georeference.h"

// Appends an EPSG code or WKT. Returns false if the keys define a CRS of their own, with a
// projection, a datum or a unit that is not known here. The text is then of no use.
bool append_crs_of_keys(ByteArray *text, const GeoKeys *keys, Report *report);
