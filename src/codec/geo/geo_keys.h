// GeoKeys are the numbered values by which a GeoTIFF states its CRS.
#pragma once

#include "codec/geo/wkt.h"

enum {
    KEY_MODEL_TYPE = 1024,
    KEY_RASTER_TYPE = 1025,
    KEY_CITATION = 1026,
    KEY_GEOGRAPHIC_CRS = 2048,
    KEY_GEOGRAPHIC_CITATION = 2049,
    KEY_PROJECTED_CRS = 3072,
    KEY_PROJECTED_CITATION = 3073,
    KEY_VERTICAL_CRS = 4096,

    RASTER_IS_AREA = 1,
    RASTER_IS_POINT = 2,
    USER_DEFINED = 32767, // In place of a code, this says that other keys give the details.

    MAX_EMBEDDED_WKT_BYTES = 2380, // GDAL reads no more.
};

// These return 0, NULL and no bytes for a key that is missing or damaged.
unsigned geo_key_code(const GeoKeys *keys, unsigned key);
const double *geo_key_numbers(const GeoKeys *keys, unsigned key, size_t count);
// Returns what follows `label` in a key's text, up to the next '|'.
Bytes geo_key_text(const GeoKeys *keys, unsigned key, const char *label);

bool geo_keys_state_crs(const GeoKeys *keys);
CrsCodes crs_codes_in_keys(const GeoKeys *keys);
Bytes geo_keys_crs_name(const GeoKeys *keys);
// Returns the WKT that GDAL and ArcGIS put in a citation when the keys cannot express a CRS.
Bytes geo_keys_embedded_wkt(const GeoKeys *keys);

// Returns whether geo_keys_for can state the CRS.
bool geo_keys_can_hold(const Georeference *georeference);

typedef struct {
    uint16_t shorts[20];
    char text[MAX_EMBEDDED_WKT_BYTES + 32];
} GeoKeyRoom;

// Returns the keys that a GeoTIFF gets, which may lie in `room`, and may be none.
GeoKeys geo_keys_for(const Georeference *georeference, GeoKeyRoom *room);
