#include "codec/geo/geo_keys.h"

#include <stdio.h>
#include <string.h>

#include "codec/cursor.h"
#include "codec/geo/epsg_units.h"

// The shorts are a header and then an entry for each key. Both have this form.
enum {
    ENTRY_KEY,
    ENTRY_TAG, // This names the tag that holds the values, or is 0 if ENTRY_VALUE is the value.
    ENTRY_COUNT,
    ENTRY_VALUE,
    ENTRY_SHORTS,
    HEADER_VERSION = 0,
    HEADER_MAJOR_VERSION = 1,
    HEADER_MINOR_VERSION = 2,
    HEADER_KEY_COUNT = 3,
};

enum {
    IN_DOUBLES = 34736,
    IN_TEXT = 34737,
};

#define EMBEDDED_WKT_LABEL "ESRI PE String = "

static const uint16_t *find_entry(const GeoKeys *keys, unsigned key, unsigned tag) {
    for (size_t i = 1; i < keys->short_count / ENTRY_SHORTS && i <= keys->shorts[HEADER_KEY_COUNT];
         i++) {
        const uint16_t *entry = keys->shorts + i * ENTRY_SHORTS;
        if (entry[ENTRY_KEY] == key && entry[ENTRY_TAG] == tag)
            return entry;
    }
    return NULL;
}

unsigned geo_key_code(const GeoKeys *keys, unsigned key) {
    const uint16_t *entry = find_entry(keys, key, 0);
    return entry ? entry[ENTRY_VALUE] : 0;
}

const double *geo_key_numbers(const GeoKeys *keys, unsigned key, size_t count) {
    const uint16_t *entry = find_entry(keys, key, IN_DOUBLES);
    return entry && entry[ENTRY_COUNT] >= count && entry[ENTRY_VALUE] + count <= keys->double_count
               ? keys->doubles + entry[ENTRY_VALUE]
               : NULL;
}

Bytes geo_key_text(const GeoKeys *keys, unsigned key, const char *label) {
    const uint16_t *entry = find_entry(keys, key, IN_TEXT);
    Bytes none = {(const uint8_t *)"", 0};
    if (!entry || !keys->text_length)
        return none;
    Bytes text =
        bytes_from((Bytes){(const uint8_t *)keys->text, keys->text_length}, entry[ENTRY_VALUE]);
    text.size = min_size(text.size, entry[ENTRY_COUNT]);
    const uint8_t *found = memmem(text.data, text.size, label, strlen(label));
    if (!found)
        return none;
    text = bytes_from(text, (size_t)(found - text.data) + strlen(label));
    text.size = min_size(text.size, strcspn((const char *)text.data, "|"));
    return text;
}

bool geo_keys_state_crs(const GeoKeys *keys) {
    return geo_key_code(keys, KEY_MODEL_TYPE) || geo_key_code(keys, KEY_GEOGRAPHIC_CRS) ||
           geo_key_code(keys, KEY_PROJECTED_CRS) || geo_key_code(keys, KEY_LINEAR_UNIT) ||
           geo_key_text(keys, KEY_CITATION, "").size || geo_keys_embedded_wkt(keys).size;
}

static unsigned epsg_code(const GeoKeys *keys, unsigned key) {
    return geo_key_code(keys, key) < USER_DEFINED ? geo_key_code(keys, key) : 0;
}

CrsCodes crs_codes_in_keys(const GeoKeys *keys) {
    unsigned model = geo_key_code(keys, KEY_MODEL_TYPE);
    if (!model)
        model = geo_key_code(keys, KEY_PROJECTED_CRS) ? CRS_PROJECTED : CRS_GEOGRAPHIC;
    if (model != CRS_PROJECTED && model != CRS_GEOGRAPHIC)
        return (CrsCodes){0};
    // GDAL passes over the vertical CRS of a file that follows GeoTIFF 1.0.
    unsigned vertical = epsg_code(keys, KEY_VERTICAL_CRS);
    return (CrsCodes){.kind = (CrsKind)model,
                      .horizontal = epsg_code(keys, model == CRS_PROJECTED ? KEY_PROJECTED_CRS
                                                                           : KEY_GEOGRAPHIC_CRS),
                      .vertical = vertical && keys->shorts[HEADER_MINOR_VERSION] ? vertical : 0};
}

Bytes geo_keys_crs_name(const GeoKeys *keys) {
    const Bytes names[] = {geo_key_text(keys, KEY_PROJECTED_CITATION, "PCS Name = "),
                           geo_key_text(keys, KEY_CITATION, "PCS Name = "),
                           geo_key_text(keys, KEY_CITATION, ""),
                           geo_key_text(keys, KEY_PROJECTED_CITATION, ""),
                           geo_key_text(keys, KEY_GEOGRAPHIC_CITATION, "GCS Name = "),
                           geo_key_text(keys, KEY_GEOGRAPHIC_CITATION, "")};
    size_t first = 0;
    while (first + 1 < COUNT_OF(names) && !names[first].size)
        first++;
    return names[first];
}

Bytes geo_keys_embedded_wkt(const GeoKeys *keys) {
    return geo_key_text(keys, KEY_PROJECTED_CITATION, EMBEDDED_WKT_LABEL);
}

const char *geo_keys_height_unit(const GeoKeys *keys) {
    unsigned crs = epsg_code(keys, KEY_VERTICAL_CRS);
    const LengthUnit *unit =
        length_unit(crs ? unit_of_vertical_crs(crs) : geo_key_code(keys, KEY_VERTICAL_UNIT));
    return unit ? unit->name : NULL;
}

static bool codes_fit_keys(CrsCodes codes) {
    return codes.kind != CRS_OTHER && codes.horizontal && codes.horizontal < USER_DEFINED &&
           codes.vertical < USER_DEFINED;
}

static bool can_be_embedded(const char *text) {
    return strlen(text) <= MAX_EMBEDDED_WKT_BYTES && is_wkt(text) && !strchr(text, '|');
}

bool geo_keys_can_hold(const Georeference *georeference) {
    const char *text = georeference->crs.text;
    // GDAL takes only the horizontal CRS from WKT that is embedded in the keys.
    return !text || codes_fit_keys(crs_codes_in_text(text)) ||
           (can_be_embedded(text) && !is_compound_wkt(text));
}

static void add_key(GeoKeyRoom *room, unsigned key, unsigned tag, size_t count, unsigned value) {
    const uint16_t entry[] = {(uint16_t)key, (uint16_t)tag, (uint16_t)count, (uint16_t)value};
    memcpy(room->shorts + (size_t)ENTRY_SHORTS * ++room->shorts[HEADER_KEY_COUNT], entry,
           sizeof entry);
}

void add_code_key(GeoKeyRoom *room, unsigned key, unsigned code) {
    add_key(room, key, 0, 1, code);
}

void add_number_key(GeoKeyRoom *room, unsigned key, double number) {
    add_key(room, key, IN_DOUBLES, 1, (unsigned)room->double_count);
    room->doubles[room->double_count++] = number;
}

GeoKeys keys_in_room(GeoKeyRoom *room) {
    room->shorts[HEADER_VERSION] = room->shorts[HEADER_MAJOR_VERSION] = 1;
    return (GeoKeys){.shorts = room->shorts,
                     .short_count = ENTRY_SHORTS * (1ul + room->shorts[HEADER_KEY_COUNT]),
                     .doubles = room->doubles,
                     .double_count = room->double_count,
                     .text = room->text,
                     .text_length = strlen(room->text)};
}

GeoKeys geo_keys_for(const Georeference *georeference, GeoKeyRoom *room) {
    const char *text = georeference->crs.text;
    if (!text && georeference->keys.short_count)
        return georeference->keys;
    CrsCodes codes = text ? crs_codes_in_text(text) : (CrsCodes){0};
    bool has_codes = codes_fit_keys(codes), embeds = !has_codes && text && can_be_embedded(text);
    if (!has_codes && !embeds && !georeference->is_point)
        return (GeoKeys){0};
    *room = (GeoKeyRoom){.shorts[HEADER_MINOR_VERSION] = has_codes && codes.vertical};
    if (has_codes || embeds)
        add_key(room, KEY_MODEL_TYPE, 0, 1, has_codes ? (unsigned)codes.kind : USER_DEFINED);
    add_key(room, KEY_RASTER_TYPE, 0, 1, georeference->is_point ? RASTER_IS_POINT : RASTER_IS_AREA);
    if (has_codes)
        add_key(room, codes.kind == CRS_PROJECTED ? KEY_PROJECTED_CRS : KEY_GEOGRAPHIC_CRS, 0, 1,
                codes.horizontal);
    if (has_codes && codes.vertical)
        add_key(room, KEY_VERTICAL_CRS, 0, 1, codes.vertical);
    if (embeds) {
        snprintf(room->text, sizeof room->text, EMBEDDED_WKT_LABEL "%s|", text);
        add_key(room, KEY_PROJECTED_CITATION, IN_TEXT, strlen(room->text), 0);
    }
    return keys_in_room(room);
}

CrsCodes georeference_crs_codes(const Georeference *georeference) {
    const char *wkt = georeference->crs.text;
    return wkt ? crs_codes_in_text(wkt) : crs_codes_in_keys(&georeference->keys);
}
