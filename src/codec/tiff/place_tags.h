// This writes a result's georeference as GeoTIFF's tags. The three functions add tags in rising
// order, and other tags belong between them. Each does nothing if there is no georeference.
#pragma once

#include "codec/metadata.h"
#include "codec/tiff/entries.h"

void tiff_add_transform_or_points(TiffWriter *writer, const Metadata *metadata);
void tiff_add_geo_keys(TiffWriter *writer, const Metadata *metadata);
void tiff_add_rpc(TiffWriter *writer, const Metadata *metadata);

// Returns whether those tags state all of the georeference.
bool tiff_holds_georeference(const Georeference *georeference);
