// Reads GeoJSON whose coordinates are pixels, as QuPath writes it.
#pragma once

#include "rects/formats/json_file.h"

// Tells GeoJSON from the other JSON formats, looking no further than it has to.
bool is_geojson(Span text);
// Takes the file's value, and adds its objects to the list.
void take_geojson(JsonFile *file);
