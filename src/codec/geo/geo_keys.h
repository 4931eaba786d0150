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
    KEY_PROJECTION = 3074,
    KEY_METHOD = 3075,
    KEY_LINEAR_UNIT = 3076,
    KEY_FIRST_PARALLEL = 3078,
    KEY_SECOND_PARALLEL = 3079,
    KEY_ORIGIN_LONGITUDE = 3080,
    KEY_ORIGIN_LATITUDE = 3081,
    KEY_EASTING = 3082,
    KEY_NORTHING = 3083,
    KEY_SCALE = 3092,
    KEY_VERTICAL_CRS = 4096,
    KEY_VERTICAL_UNIT = 4099,

    METHOD_TRANSVERSE_MERCATOR = 1,
    METHOD_MERCATOR = 7,
    METHOD_LAMBERT_CONIC = 8,
    METHOD_ALBERS = 11,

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
// Returns the codes of the CRS that a sidecar states, or else those of the keys.
CrsCodes georeference_crs_codes(const Georeference *georeference);
Bytes geo_keys_crs_name(const GeoKeys *keys);
// Returns the WKT that GDAL and ArcGIS put in a citation when the keys cannot express a CRS.
Bytes geo_keys_embedded_wkt(const GeoKeys *keys);

// Returns the name of the unit of heights, or NULL if the keys state none that is known.
const char *geo_keys_height_unit(const GeoKeys *keys);

// Returns whether geo_keys_for can state the CRS.
bool geo_keys_can_hold(const Georeference *georeference);

enum {
    MAX_MADE_KEYS = 15,
};

typedef struct {
    uint16_t shorts[4 * (1 + MAX_MADE_KEYS)];
    double doubles[MAX_MADE_KEYS];
    size_t double_count;
    char text[MAX_EMBEDDED_WKT_BYTES + 32];
} GeoKeyRoom;

// These make keys, which have to be added in rising order, in a room that starts zeroed.
void add_code_key(GeoKeyRoom *room, unsigned key, unsigned code);
void add_number_key(GeoKeyRoom *room, unsigned key, double number);
GeoKeys keys_in_room(GeoKeyRoom *room);

// Returns the keys that a GeoTIFF gets, which may lie in `room`, and may be none.
GeoKeys geo_keys_for(const Georeference *georeference, GeoKeyRoom *room);
