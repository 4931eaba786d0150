#include "codec/geo/tab_file.h"

#include <math.h>

#include "base/file.h"
#include "codec/flaws.h"
#include "codec/geo/epsg_units.h"
#include "codec/geo/geo_keys.h"
#include "codec/geo/xml_text.h"

enum {
    HEADER_BYTES = 4096, // The table's type is stated within so many.
    MAX_PARAMETERS = 6,
    WEB_MERCATOR = 3857,
};

// These are MapInfo's numbers.
enum {
    LONGITUDE_AND_LATITUDE = 1,
    MERCATOR = 10,
    WITH_BOUNDS = 2000, // This is added to a projection's number.
    WEB_MERCATOR_DATUM = 157,
};

// A transform stands for the points if it misses none by more than this share of a pixel.
#define MAX_MISFIT 0.25
#define SPACES " \t\xc2\xa0" // The last two bytes are a space that does not break.
#define ADVICE "; repair this sidecar or remove it"

// The keys are in the order of MapInfo's parameters.
typedef struct {
    unsigned number, method, keys[MAX_PARAMETERS];
} Projection;

#define ORIGIN KEY_ORIGIN_LONGITUDE, KEY_ORIGIN_LATITUDE
#define SHIFT KEY_EASTING, KEY_NORTHING
static const Projection projections[] = {
    {3, METHOD_LAMBERT_CONIC, {ORIGIN, KEY_FIRST_PARALLEL, KEY_SECOND_PARALLEL, SHIFT}},
    {8, METHOD_TRANSVERSE_MERCATOR, {ORIGIN, KEY_SCALE, SHIFT}},
    {9, METHOD_ALBERS, {ORIGIN, KEY_FIRST_PARALLEL, KEY_SECOND_PARALLEL, SHIFT}},
    {MERCATOR, METHOD_MERCATOR, {KEY_ORIGIN_LONGITUDE}},
};

// Each pair is MapInfo's number for a datum, and EPSG's code for its geographic CRS.
static const unsigned datums[][2] = {
    {12, 4202},  {13, 4203},  {28, 4230},   {33, 4019},   {62, 4267},
    {74, 4269},  {79, 4277},  {103, 4322},  {104, 4326},  {115, 4258},
    {116, 4283}, {117, 4167}, {1000, 4314}, {1001, 4284}, {WEB_MERCATOR_DATUM, 4326}};

static const char *after_gap(const char *text) {
    return text + strspn(text, SPACES ",()\"");
}

// Each of these three moves `*next` on only if it finds what it looks for.
static bool take_word(const char **next, const char *word) {
    const char *start = after_gap(*next), *end = start + strnlen(start, strlen(word));
    if (strncasecmp(start, word, strlen(word)) != 0 || (*end && after_gap(end) == end))
        return false;
    *next = end;
    return true;
}

static bool take_numbers(const char **next, double *numbers, size_t count) {
    const char *at = *next;
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtod(at = after_gap(at), &end);
        if (end == at || !isfinite(numbers[i]))
            return false;
        at = end;
    }
    *next = at;
    return true;
}

static unsigned take_unit(const char **next) {
    const LengthUnit *unit = length_units;
    while (unit->code && !take_word(next, unit->mapinfo_name))
        unit++;
    return unit->code;
}

// Ends the line at `*next` with a NUL, and returns it.
static const char *take_line(char **next) {
    char *line = *next, *end = line + strcspn(line, "\r\n");
    *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    *end = '\0';
    return line;
}

bool is_raster_table(Bytes file) {
    char header[HEADER_BYTES] = "";
    if (file.size)
        memcpy(header, file.data, min_size(file.size, sizeof header - 1));
    for (char *next = header; *next;) {
        const char *line = take_line(&next);
        if (take_word(&line, "Type") && take_word(&line, "RASTER"))
            return true;
    }
    return false;
}

static bool add_projection(GeoKeyRoom *room, const Projection *projection, const char *text) {
    size_t count = 0;
    while (count < MAX_PARAMETERS && projection->keys[count])
        count++;
    double values[MAX_PARAMETERS];
    unsigned unit = take_unit(&text);
    if (!unit || !take_numbers(&text, values, count) || take_word(&text, "Affine"))
        return false;
    add_code_key(room, KEY_PROJECTED_CRS, USER_DEFINED);
    add_code_key(room, KEY_PROJECTION, USER_DEFINED);
    add_code_key(room, KEY_METHOD, projection->method);
    add_code_key(room, KEY_LINEAR_UNIT, unit);
    for (unsigned key = KEY_FIRST_PARALLEL; key <= KEY_SCALE; key++)
        for (size_t i = 0; i < count; i++)
            if (projection->keys[i] == key)
                add_number_key(room, key, values[i]);
    return true;
}

// `text` follows the word CoordSys. Returns false for a CRS that is not known here.
static bool make_keys(GeoKeyRoom *room, const char *text, bool is_in_degrees) {
    if (take_word(&text, "NonEarth")) {
        unsigned unit = take_word(&text, "Units") ? take_unit(&text) : 0;
        add_code_key(room, KEY_LINEAR_UNIT, unit);
        return unit > 0;
    }
    double numbers[2];
    if (!take_word(&text, "Earth") || !take_word(&text, "Projection") ||
        !take_numbers(&text, numbers, 2))
        return false;
    double number = fmod(numbers[0], WITH_BOUNDS);
    unsigned geographic = 0;
    for (size_t i = 0; i < COUNT_OF(datums); i++)
        geographic = datums[i][0] == numbers[1] ? datums[i][1] : geographic;
    is_in_degrees |= number == LONGITUDE_AND_LATITUDE;
    add_code_key(room, KEY_MODEL_TYPE, is_in_degrees ? CRS_GEOGRAPHIC : CRS_PROJECTED);
    add_code_key(room, KEY_RASTER_TYPE, RASTER_IS_AREA);
    if (!is_in_degrees && numbers[1] == WEB_MERCATOR_DATUM) {
        double meridian;
        add_code_key(room, KEY_PROJECTED_CRS, WEB_MERCATOR);
        return number == MERCATOR && take_unit(&text) == METRE &&
               take_numbers(&text, &meridian, 1) && meridian == 0;
    }
    add_code_key(room, KEY_GEOGRAPHIC_CRS, geographic);
    for (size_t i = 0; i < COUNT_OF(projections) && geographic && !is_in_degrees; i++)
        if (projections[i].number == number)
            return add_projection(room, &projections[i], text);
    return geographic && is_in_degrees;
}

// Two points give a transform that keeps north up, and more give the one of least squares.
static Matrix fit_transform(const ControlPoint *points, size_t count) {
    double mean[4] = {0}, products[2][4] = {0};
    for (int is_centred = 0; is_centred < 2; is_centred++)
        for (const ControlPoint *point = points; point < points + count; point++) {
            const double own[] = {point->column, point->row, point->x, point->y};
            for (size_t i = 0; i < 4 && !is_centred; i++)
                mean[i] += own[i] / (double)count;
            for (size_t i = 0; i < 8 && is_centred; i++)
                products[i / 4][i % 4] += (own[i / 4] - mean[i / 4]) * (own[i % 4] - mean[i % 4]);
        }
    if (count == 2)
        products[0][1] = products[0][3] = products[1][2] = 0;
    double across = products[0][0], down = products[1][1], both = products[0][1],
           determinant = across * down - both * both;
    Matrix fit;
    for (size_t axis = 0; axis < 2; axis++) {
        double by_column = products[0][2 + axis], by_row = products[1][2 + axis], *m = fit.m[axis];
        m[0] = (by_column * down - by_row * both) / determinant;
        m[1] = (by_row * across - by_column * both) / determinant;
        m[2] = mean[2 + axis] - m[0] * mean[0] - m[1] * mean[1];
    }
    return fit;
}

static bool fits_points(Matrix fit, const ControlPoint *points, size_t count) {
    double pixel =
        (fabs(fit.m[0][0]) + fabs(fit.m[0][1]) + fabs(fit.m[1][0]) + fabs(fit.m[1][1])) / 2;
    bool fits = pixel > 0 && isfinite(pixel);
    for (const ControlPoint *point = points; point < points + count; point++) {
        Position at = transformed(fit, (Position){point->column, point->row});
        fits &= fabs(at.x - point->x) <= MAX_MISFIT * pixel &&
                fabs(at.y - point->y) <= MAX_MISFIT * pixel;
    }
    return fits;
}

typedef struct {
    ARRAY_OF(ControlPoint) points;
    const char *crs; // This is what follows the word CoordSys, or NULL.
    bool is_in_degrees;
} Table;

static Table parse_table(char *next, const char *path, Report *report) {
    Table table = {0};
    for (size_t number = 1; *next && !failed(report); number++) {
        const char *line = take_line(&next);
        double n[4];
        if (take_word(&line, "begin_metadata"))
            break;
        if (take_word(&line, "CoordSys"))
            table.crs = line;
        else if (take_word(&line, "Units"))
            table.is_in_degrees = take_word(&line, "degree");
        else if (line[strspn(line, SPACES)] != '(')
            continue;
        else if (take_numbers(&line, n, 4) && (!*after_gap(line) || take_word(&line, "Label")))
            (void)ARRAY_APPEND(table.points,
                               ((ControlPoint){.x = n[0], .y = n[1], .column = n[2], .row = n[3]}),
                               report);
        else
            fail_at(report, path, number, "this control point is not four numbers" ADVICE);
    }
    if (!table.points.count)
        fail_at(report, path, 0, "it has no control points" ADVICE);
    return table;
}

static void keep_points(Source *source, const Table *table, Georeference *draft, Report *report) {
    size_t count = table->points.count, bytes = count * sizeof(ControlPoint);
    Matrix fit = fit_transform(table->points.items, count);
    if (fits_points(fit, table->points.items, count)) {
        draft->transform = fit;
        draft->has_transform = true;
        return;
    }
    ControlPoint *points = source_alloc(source, count, sizeof *points, report);
    if (!points)
        return;
    draft->points = memcpy(points, table->points.items, bytes);
    draft->point_count = count;
    source->heap_bytes += bytes;
}

static void keep_crs(Source *source, const Table *table, const char *path, Georeference *draft,
                     Report *report) {
    GeoKeyRoom *room = source_alloc(source, 1, sizeof *room, report);
    if (!room)
        return;
    if (make_keys(room, table->crs, table->is_in_degrees)) {
        draft->keys = keys_in_room(room);
        draft->is_point = false;
    } else {
        refuse_results(
            source, report,
            "the CoordSys in %s is not one that ncvtool knows, so a result would lose its "
            "CRS; export a GeoTIFF from a GIS program that shows the CRS, or remove the CoordSys line to do without it",
            path);
    }
}

void read_tab_file(Source *source, Bytes text, const char *path, Georeference *draft,
                   Report *report) {
    if (strnlen((const char *)text.data, text.size) < text.size)
        fail_at(report, path, 0, "it is not plain text" ADVICE);
    ByteArray copy = {0};
    append_bytes(&copy, text, report);
    char *string = as_string(&copy, report);
    Table table = string ? parse_table(string, path, report) : (Table){0};
    if (!failed(report) && table.points.items)
        keep_points(source, &table, draft, report);
    if (!failed(report) && table.crs && !draft->crs.text)
        keep_crs(source, &table, path, draft, report);
    free(table.points.items);
    free(copy.items);
}
