// This names the CRS of a georeference, for people to read.
#include <stdio.h>
#include <string.h>

#include "codec/geo/geo_keys.h"

static const char *name_of_wkt(const char *wkt, char text[CRS_NAME_BYTES]) {
    const char *quote = strchr(wkt, '"'), *name = quote ? quote + 1 : wkt;
    snprintf(text, CRS_NAME_BYTES, "%.*s", (int)strcspn(name, "\"\r\n"), name);
    return text;
}

const char *georeference_crs(const Georeference *georeference, char text[CRS_NAME_BYTES]) {
    const GeoKeys *keys = &georeference->keys;
    const char *wkt = georeference->crs.text;
    CrsCodes codes = georeference_crs_codes(georeference);
    if (codes.horizontal)
        return crs_codes_as_text(codes, text);
    if (wkt)
        return name_of_wkt(wkt, text);
    if (!geo_keys_state_crs(keys))
        return NULL;
    Bytes embedded = geo_keys_embedded_wkt(keys);
    if (embedded.size)
        return name_of_wkt((const char *)embedded.data, text);
    Bytes name = geo_keys_crs_name(keys);
    snprintf(text, CRS_NAME_BYTES, "%.*s", (int)name.size, (const char *)name.data);
    return name.size ? text : "user-defined";
}
