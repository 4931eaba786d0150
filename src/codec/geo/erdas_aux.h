// ERDAS and older versions of ArcGIS describe an image in a binary .aux file. ncvtool takes nothing
// from it, but finds out what it states, so that no result loses or contradicts that unnoticed.
#pragma once

#include "codec/cursor.h"
#include "codec/geo/georeference.h"

// Returns false for any other kind of file, and for one that was made for another image with the
// same stem. Of the name that it records only the extension counts, since files get renamed.
bool is_erdas_aux_of(Bytes file, const char *image);
bool erdas_aux_states_place(Bytes file);
bool erdas_aux_states_crs(Bytes file);
bool erdas_aux_states_nodata(Bytes file);
// A histogram does not count, since GDAL can make it again.
bool erdas_aux_has_tables(Bytes file);
bool erdas_aux_has_overviews(Bytes file);
// Returns whether the file puts an image of this size within a pixel of where `transform` puts it.
// Only a north-up place is compared, so any other gives false.
bool erdas_aux_repeats(Bytes file, Matrix transform, Size size);
