// These functions find the EPSG codes in the text of a CRS, without interpreting the rest.
#pragma once

#include "codec/geo/georeference.h"

// These have the values of GeoTIFF's model types.
typedef enum {
    CRS_OTHER,
    CRS_PROJECTED,
    CRS_GEOGRAPHIC,
} CrsKind;

// A code is 0 where there is none. There is a horizontal code only if the codes name the whole CRS.
typedef struct {
    CrsKind kind;
    unsigned horizontal, vertical;
} CrsCodes;

// Returns whether the text is one CRS in WKT, whose brackets and quotes are all closed.
bool is_wkt(const char *text);
// Returns whether the WKT joins a vertical CRS to a horizontal one.
bool is_compound_wkt(const char *text);
// The text may be WKT of either version, or have the form "EPSG:32633" or "EPSG:32633+5773".
CrsCodes crs_codes_in_text(const char *text);
const char *crs_codes_as_text(CrsCodes codes, char text[CRS_NAME_BYTES]);
