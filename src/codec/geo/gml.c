#include "codec/geo/gml.h"

#include <math.h>
#include <string.h>

#include "base/xml.h"
#include "codec/geo/draft.h"
#include "codec/geo/geo_keys.h"

enum {
    GRID_PAIRS = 3,
    MAX_DEGREES = 360,
};

typedef struct {
    XmlReader reader;
    size_t grid_depth; // This is 0 outside the grid's element.
    unsigned long code;
    char text[128];
    size_t text_length;
    // These are the centre of the first pixel, and the steps to the next column and the next row.
    double pairs[GRID_PAIRS][2];
    size_t pair_count;
} Grid;

static bool has_local_name(const char *name, const char *wanted) {
    return strcmp(xml_local_name(name), wanted) == 0;
}

// The name is a URN or an address, and ends in the code.
static unsigned long epsg_code_in(const char *name) {
    const char *start = name + strlen(name);
    while (start > name && start[-1] >= '0' && start[-1] <= '9')
        start--;
    return strcasestr(name, "epsg") ? strtoul(start, NULL, 10) : 0;
}

static void start_element(void *context, const char *name, const char **attributes) {
    Grid *grid = context;
    const char *crs = xml_attribute(attributes, "srsName");
    if (has_local_name(name, "RectifiedGrid"))
        grid->grid_depth = grid->reader.depth;
    if (grid->grid_depth && crs && !grid->code)
        grid->code = epsg_code_in(crs);
    grid->text_length = 0;
}

static void add_text(void *context, const char *text, size_t length) {
    Grid *grid = context;
    length = min_size(length, sizeof grid->text - 1 - grid->text_length);
    memcpy(grid->text + grid->text_length, text, length);
    grid->text_length += length;
}

static void end_element(void *context, const char *name) {
    Grid *grid = context;
    if (grid->reader.depth == grid->grid_depth)
        xml_stop(&grid->reader);
    bool is_next = grid->pair_count
                       ? has_local_name(name, "offsetVector")
                       : has_local_name(name, "pos") || has_local_name(name, "coordinates");
    if (!grid->grid_depth || !is_next || grid->pair_count == GRID_PAIRS)
        return;
    grid->text[grid->text_length] = '\0';
    char *second, *end;
    double *pair = grid->pairs[grid->pair_count];
    pair[0] = strtod(grid->text, &second);
    second += *second == ',';
    pair[1] = strtod(second, &end);
    if (end > second && isfinite(pair[0]) && isfinite(pair[1]))
        grid->pair_count++;
    else
        xml_stop(&grid->reader);
}

bool read_gml_place(Source *source, Bytes document, Report *report) {
    Grid grid = {0};
    grid.reader = (XmlReader){.start = start_element,
                              .end = end_element,
                              .text = add_text,
                              .context = &grid,
                              .report = report};
    xml_parse(&grid.reader, document);
    xml_close(&grid.reader);
    // Some CRSs name the northing first. The step along a row shows which number is the easting.
    const double *centre = grid.pairs[0], *across = grid.pairs[1], *down = grid.pairs[2];
    size_t x = across[0] == 0, y = !x;
    if (grid.pair_count < GRID_PAIRS || !grid.code || grid.code >= USER_DEFINED || across[x] <= 0 ||
        across[y] != 0 || down[x] != 0 || down[y] >= 0)
        return false;
    GeoKeyRoom *room = source_alloc(source, 1, sizeof *room, report);
    if (!room)
        return false;
    // The code does not say whether the CRS is geographic, but only degrees are this small.
    bool is_geographic = fabs(centre[x]) <= MAX_DEGREES && fabs(centre[y]) <= MAX_DEGREES / 4.0 &&
                         across[x] * (double)source->shape.width <= MAX_DEGREES + across[x];
    add_code_key(room, KEY_MODEL_TYPE, is_geographic ? CRS_GEOGRAPHIC : CRS_PROJECTED);
    add_code_key(room, KEY_RASTER_TYPE, RASTER_IS_AREA);
    add_code_key(room, is_geographic ? KEY_GEOGRAPHIC_CRS : KEY_PROJECTED_CRS, (unsigned)grid.code);
    Georeference draft = {.keys = keys_in_room(room),
                          .has_transform = true,
                          .transform = {{{across[x], 0, centre[x] - across[x] / 2},
                                         {0, down[y], centre[y] - down[y] / 2}}}};
    georeference_keep(source, &draft,
                      (Size){.width = source->shape.width, .height = source->shape.height}, report);
    return true;
}
