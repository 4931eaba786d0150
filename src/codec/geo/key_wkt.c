#include "codec/geo/key_wkt.h"

#include "codec/geo/epsg_units.h"
#include "codec/geo/geo_keys.h"
#include "codec/geo/xml_text.h"

enum {
    KEY_DATUM = 2050,
    KEY_PRIME_MERIDIAN = 2051,
    KEY_ANGULAR_UNIT = 2054,
    KEY_ELLIPSOID = 2056,
    KEY_SEMI_MAJOR_AXIS = 2057,
    KEY_SEMI_MINOR_AXIS = 2058,
    KEY_INVERSE_FLATTENING = 2059,
    KEY_PRIME_MERIDIAN_LONGITUDE = 2061,
    KEY_TO_WGS84 = 2062,
    KEY_LINEAR_UNIT_SIZE = 3077,
};

// These are EPSG's codes.
enum {
    GREENWICH = 8901,
    DEGREE = 9102,
    DEGREE_IN_ANY_NOTATION = 9122,
    UTM_NORTH = 16000, // A zone's number is added to these two.
    UTM_SOUTH = 16100,
    UTM_ZONES = 60,
    DATUM_ABOVE_CRS = 2000, // The code of each datum below is this much more than its CRS's.
};

typedef struct {
    unsigned code;
    double semi_major_axis, inverse_flattening; // A sphere has an inverse flattening of 0.
} Ellipsoid;

static const Ellipsoid ellipsoids[] = {
    {7001, 6377563.396, 299.3249646},    // Airy 1830
    {7003, 6378160, 298.25},             // Australian National
    {7004, 6377397.155, 299.1528128},    // Bessel 1841
    {7008, 6378206.4, 294.978698213898}, // Clarke 1866
    {7019, 6378137, 298.257222101},      // GRS 1980
    {7022, 6378388, 297},                // International 1924
    {7024, 6378245, 298.3},              // Krassowsky 1940
    {7030, 6378137, 298.257223563},      // WGS 84
    {7043, 6378135, 298.26},             // WGS 72
};

typedef struct {
    unsigned crs, ellipsoid;
    const char *name;
} Datum;

static const Datum datums[] = {
    {4019, 7019, "Not_specified_based_on_GRS_1980_ellipsoid"},
    {4167, 7019, "New_Zealand_Geodetic_Datum_2000"},
    {4202, 7003, "Australian_Geodetic_Datum_1966"},
    {4203, 7003, "Australian_Geodetic_Datum_1984"},
    {4230, 7022, "European_Datum_1950"},
    {4258, 7019, "European_Terrestrial_Reference_System_1989"},
    {4267, 7008, "North_American_Datum_1927"},
    {4269, 7019, "North_American_Datum_1983"},
    {4277, 7001, "Ordnance_Survey_of_Great_Britain_1936"},
    {4283, 7019, "Geocentric_Datum_of_Australia_1994"},
    {4284, 7024, "Pulkovo_1942"},
    {4314, 7004, "Deutsches_Hauptdreiecksnetz"},
    {4322, 7043, "WGS_1972"},
    {4326, 7030, "WGS_1984"},
    {4612, 7019, "Japanese_Geodetic_Datum_2000"},
    {4617, 7019, "NAD83_Canadian_Spatial_Reference_System"},
    {4674, 7019, "Sistema_de_Referencia_Geocentrico_para_las_AmericaS_2000"},
};

typedef enum {
    PARALLEL_1,
    PARALLEL_2,
    LATITUDE,
    LONGITUDE,
    CENTRE_LATITUDE,
    CENTRE_LONGITUDE,
    SCALE,
    EASTING,
    NORTHING,
    PARAMETER_COUNT,
} Parameter;

// Writers differ in which of several keys they use for a parameter, so the first one found counts.
static const struct {
    const char *name;
    unsigned keys[4];
} parameters[PARAMETER_COUNT] = {
    [PARALLEL_1] = {"standard_parallel_1", {KEY_FIRST_PARALLEL}},
    [PARALLEL_2] = {"standard_parallel_2", {KEY_SECOND_PARALLEL}},
    [LATITUDE] = {"latitude_of_origin", {KEY_ORIGIN_LATITUDE, 3085, 3089}},
    [LONGITUDE] = {"central_meridian", {3095, KEY_ORIGIN_LONGITUDE, 3084, 3088}},
    [CENTRE_LATITUDE] = {"latitude_of_center", {KEY_ORIGIN_LATITUDE, 3085, 3089}},
    [CENTRE_LONGITUDE] = {"longitude_of_center", {KEY_ORIGIN_LONGITUDE, 3084, 3088}},
    [SCALE] = {"scale_factor", {KEY_SCALE, 3093}},
    [EASTING] = {"false_easting", {KEY_EASTING, 3090, 3086}},
    [NORTHING] = {"false_northing", {KEY_NORTHING, 3091, 3087}},
};

enum {
    ORIGIN = ONLY(LATITUDE) | ONLY(LONGITUDE),
    CENTRE = ONLY(CENTRE_LATITUDE) | ONLY(CENTRE_LONGITUDE),
    PARALLELS = ONLY(PARALLEL_1) | ONLY(PARALLEL_2),
};

// Every method also has a false easting and a false northing.
typedef struct {
    const char *name;
    unsigned parameters;
} Method;

// The indices are GeoTIFF's codes.
static const Method methods[] = {
    [METHOD_TRANSVERSE_MERCATOR] = {"Transverse_Mercator", ORIGIN | ONLY(SCALE)},
    [METHOD_MERCATOR] = {"Mercator_1SP", ORIGIN | ONLY(SCALE)},
    [METHOD_LAMBERT_CONIC] = {"Lambert_Conformal_Conic_2SP", PARALLELS | ORIGIN},
    [9] = {"Lambert_Conformal_Conic_1SP", ORIGIN | ONLY(SCALE)},
    [10] = {"Lambert_Azimuthal_Equal_Area", CENTRE},
    [METHOD_ALBERS] = {"Albers_Conic_Equal_Area", PARALLELS | CENTRE},
    [12] = {"Azimuthal_Equidistant", CENTRE},
    [13] = {"Equidistant_Conic", PARALLELS | CENTRE},
    [14] = {"Stereographic", ORIGIN | ONLY(SCALE)},
    [15] = {"Polar_Stereographic", ORIGIN | ONLY(SCALE)},
    [16] = {"Oblique_Stereographic", ORIGIN | ONLY(SCALE)},
    [17] = {"Equirectangular", ONLY(PARALLEL_1) | ORIGIN},
    [18] = {"Cassini_Soldner", ORIGIN},
    [19] = {"Gnomonic", ORIGIN},
    [20] = {"Miller_Cylindrical", CENTRE},
    [21] = {"Orthographic", ORIGIN},
    [22] = {"Polyconic", ORIGIN},
    [23] = {"Robinson", ONLY(CENTRE_LONGITUDE)},
    [24] = {"Sinusoidal", ONLY(CENTRE_LONGITUDE)},
    [28] = {"Cylindrical_Equal_Area", ONLY(PARALLEL_1) | ONLY(LONGITUDE)},
};
static const Method mercator_by_parallel = {"Mercator_2SP", ONLY(PARALLEL_1) | ONLY(LONGITUDE)};

static double number_or(const GeoKeys *keys, unsigned key, double otherwise) {
    const double *number = key ? geo_key_numbers(keys, key, 1) : NULL;
    return number ? *number : otherwise;
}

static bool is_code(unsigned value) {
    return value && value < USER_DEFINED;
}

static void append_start(ByteArray *text, const char *keyword, Bytes name, Report *report) {
    append_format(text, report, "%s[\"%s", keyword, name.size ? "" : "unknown");
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] != '"' && name.data[i] >= ' ' && name.data[i] <= '~')
            append_bytes(text, (Bytes){name.data + i, 1}, report);
    append_text(text, "\",", report);
}

static void append_end(ByteArray *text, unsigned code, Report *report) {
    if (is_code(code))
        append_format(text, report, ",AUTHORITY[\"EPSG\",\"%u\"]", code);
    append_text(text, "]", report);
}

static Ellipsoid find_ellipsoid(const GeoKeys *keys, unsigned code) {
    for (size_t i = 0; i < COUNT_OF(ellipsoids); i++)
        if (ellipsoids[i].code == code)
            return ellipsoids[i];
    double major = number_or(keys, KEY_SEMI_MAJOR_AXIS, 0),
           minor = number_or(keys, KEY_SEMI_MINOR_AXIS, major);
    return (Ellipsoid){
        .code = code,
        .semi_major_axis = major,
        .inverse_flattening =
            number_or(keys, KEY_INVERSE_FLATTENING, minor < major ? major / (major - minor) : 0)};
}

static bool append_geographic(ByteArray *text, const GeoKeys *keys, Report *report) {
    unsigned crs = geo_key_code(keys, KEY_GEOGRAPHIC_CRS), datum = geo_key_code(keys, KEY_DATUM),
             unit = geo_key_code(keys, KEY_ANGULAR_UNIT),
             meridian = geo_key_code(keys, KEY_PRIME_MERIDIAN);
    const Datum *known = NULL;
    for (size_t i = 0; i < COUNT_OF(datums); i++)
        if (is_code(crs) ? datums[i].crs == crs : datums[i].crs + DATUM_ABOVE_CRS == datum)
            known = &datums[i];
    Ellipsoid ellipsoid =
        find_ellipsoid(keys, known ? known->ellipsoid : geo_key_code(keys, KEY_ELLIPSOID));
    // EPSG's codes from 4800 to 4904 are mostly for CRSs that do not count from Greenwich.
    if (!(ellipsoid.semi_major_axis > 0) || (crs >= 4800 && crs <= 4904) ||
        (unit && unit != DEGREE && unit != DEGREE_IN_ANY_NOTATION) ||
        (is_code(meridian) && meridian != GREENWICH) ||
        number_or(keys, KEY_PRIME_MERIDIAN_LONGITUDE, 0) != 0)
        return false;
    Bytes name = geo_key_text(keys, KEY_GEOGRAPHIC_CITATION, "GCS Name = ");
    append_start(text, "GEOGCS", name.size ? name : geo_key_text(keys, KEY_GEOGRAPHIC_CITATION, ""),
                 report);
    append_start(text, "DATUM",
                 known ? (Bytes){(const uint8_t *)known->name, strlen(known->name)}
                       : geo_key_text(keys, KEY_GEOGRAPHIC_CITATION, "Datum = "),
                 report);
    append_start(text, "SPHEROID", geo_key_text(keys, KEY_GEOGRAPHIC_CITATION, "Ellipsoid = "),
                 report);
    append_format(text, report, "%.15g,%.15g", ellipsoid.semi_major_axis,
                  ellipsoid.inverse_flattening);
    append_end(text, ellipsoid.code, report);
    size_t count = geo_key_numbers(keys, KEY_TO_WGS84, 7) ? 7 : 3;
    const double *shift = geo_key_numbers(keys, KEY_TO_WGS84, count);
    for (size_t i = 0; shift && i < 7; i++)
        append_format(text, report, "%s%.15g%s", i ? "," : ",TOWGS84[", i < count ? shift[i] : 0,
                      i == 6 ? "]" : "");
    append_end(text, known ? known->crs + DATUM_ABOVE_CRS : datum, report);
    append_text(text, ",PRIMEM[\"Greenwich\",0],UNIT[\"degree\",0.0174532925199433]", report);
    append_end(text, crs, report);
    return true;
}

// Returns the metres in the linear unit, or 0 if it is not known.
static double find_unit(const GeoKeys *keys, const char **name) {
    unsigned code = geo_key_code(keys, KEY_LINEAR_UNIT);
    const LengthUnit *unit = length_unit(code ? code : METRE);
    *name = unit ? unit->name : "unknown";
    return unit ? unit->metres : number_or(keys, KEY_LINEAR_UNIT_SIZE, 0);
}

// Returns NULL if the method is not known.
static const Method *find_method(const GeoKeys *keys, double unit, double values[PARAMETER_COUNT]) {
    unsigned projection = geo_key_code(keys, KEY_PROJECTION),
             method = geo_key_code(keys, KEY_METHOD);
    unsigned zone = projection - (projection > UTM_SOUTH ? UTM_SOUTH : UTM_NORTH);
    if (zone >= 1 && zone <= UTM_ZONES) {
        values[LONGITUDE] = 6.0 * zone - 183;
        values[SCALE] = 0.9996;
        values[EASTING] = 500e3 / unit;
        values[NORTHING] = projection > UTM_SOUTH ? 10e6 / unit : 0;
        return &methods[METHOD_TRANSVERSE_MERCATOR];
    }
    values[SCALE] = 1;
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        for (size_t i = COUNT_OF(parameters->keys); i--;)
            values[parameter] = number_or(keys, parameters[parameter].keys[i], values[parameter]);
    if (method == METHOD_MERCATOR && geo_key_numbers(keys, KEY_FIRST_PARALLEL, 1))
        return &mercator_by_parallel;
    return method < COUNT_OF(methods) && methods[method].name ? &methods[method] : NULL;
}

static bool append_projected(ByteArray *text, const GeoKeys *keys, Report *report) {
    const char *unit_name;
    double unit = find_unit(keys, &unit_name), values[PARAMETER_COUNT] = {0};
    const Method *method = unit > 0 ? find_method(keys, unit, values) : NULL;
    append_start(text, "PROJCS", geo_keys_crs_name(keys), report);
    if (!method || !append_geographic(text, keys, report))
        return false;
    append_format(text, report, ",PROJECTION[\"%s\"]", method->name);
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        if (method->parameters & ONLY(parameter) || parameter >= EASTING)
            append_format(text, report, ",PARAMETER[\"%s\",%.15g]", parameters[parameter].name,
                          values[parameter]);
    append_format(text, report, ",UNIT[\"%s\",%.15g]]", unit_name, unit);
    return true;
}

// A local CRS, such as a building site's, has a unit but no place on Earth.
static bool append_local(ByteArray *text, const GeoKeys *keys, Report *report) {
    const char *name = "unknown";
    double unit = geo_key_code(keys, KEY_LINEAR_UNIT) ? find_unit(keys, &name) : 1;
    append_start(text, "LOCAL_CS", geo_keys_crs_name(keys), report);
    append_format(text, report, "UNIT[\"%s\",%.15g]]", name, unit);
    return unit > 0;
}

static bool is_local(const GeoKeys *keys) {
    static const unsigned earthly[] = {KEY_GEOGRAPHIC_CRS, KEY_DATUM,      KEY_ELLIPSOID,
                                       KEY_PROJECTED_CRS,  KEY_PROJECTION, KEY_METHOD};
    for (size_t i = 0; i < COUNT_OF(earthly); i++)
        if (geo_key_code(keys, earthly[i]))
            return false;
    unsigned model = geo_key_code(keys, KEY_MODEL_TYPE);
    return (model <= CRS_PROJECTED || model == USER_DEFINED) &&
           !geo_key_numbers(keys, KEY_SEMI_MAJOR_AXIS, 1);
}

// A key for the unit overrules that of the code. Only PROJ's notation can say so without spelling
// out the whole CRS, and it has no room for a vertical one.
static bool append_codes(ByteArray *text, const GeoKeys *keys, CrsCodes codes, Report *report) {
    unsigned stated = codes.kind == CRS_PROJECTED ? geo_key_code(keys, KEY_LINEAR_UNIT) : 0;
    if (!stated || stated == unit_of_projected_crs(codes.horizontal)) {
        append_text(text, crs_codes_as_text(codes, (char[CRS_NAME_BYTES]){0}), report);
        return true;
    }
    const LengthUnit *unit = length_unit(stated);
    if (unit)
        append_format(text, report, "+init=epsg:%u +units=%s", codes.horizontal, unit->proj_name);
    if (unit && codes.vertical)
        add_warning(report, "its sidecar cannot state its vertical CRS; write a TIFF to keep it");
    return unit != NULL;
}

bool append_crs_of_keys(ByteArray *text, const GeoKeys *keys, Report *report) {
    CrsCodes codes = crs_codes_in_keys(keys);
    Bytes embedded = geo_keys_embedded_wkt(keys);
    if (codes.horizontal)
        return append_codes(text, keys, codes, report);
    if (embedded.size) {
        append_bytes(text, embedded, report);
        return true;
    }
    if (is_local(keys))
        return append_local(text, keys, report);
    return codes.kind == CRS_PROJECTED
               ? append_projected(text, keys, report)
               : codes.kind == CRS_GEOGRAPHIC && append_geographic(text, keys, report);
}
