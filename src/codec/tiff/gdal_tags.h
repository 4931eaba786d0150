// This reads the tags in which GeoTIFF and GDAL say where an image lies and what its bands are.
#pragma once

#include "codec/codec.h"

// The source's shape, orientation and roles must be final. `directory` is its page's offset.
void tiff_read_gdal_tags(Source *source, size_t directory, Report *report);
// Gives a source of another format the place that a TIFF inside it states, as GeoJP2 has it.
void tiff_read_place_of_other_file(Source *source, Bytes tiff, Report *report);
