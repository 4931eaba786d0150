// MapInfo places a raster by a .tab file, which lists control points and names their CRS.
#pragma once

#include "codec/geo/georeference.h"

// Returns whether the file is such a one. Tables of shapes and plain data have the same extension.
bool is_raster_table(Bytes file);

// Gives the draft a transform, or control points if none fits them. It also gives the CRS, unless
// the draft has one. Errors name `path`.
void read_tab_file(Source *source, Bytes text, const char *path, Georeference *draft,
                   Report *report);
