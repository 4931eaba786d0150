#include "codec/tiff/gdal_tags.h"

#include <math.h>
#include <tiffio.h>

#include "codec/geo/draft.h"
#include "codec/geo/geo_keys.h"
#include "codec/geo/item_tag.h"
#include "codec/geo/items.h"
#include "codec/geo/xml_text.h"
#include "codec/tiff/tags.h"

enum {
    TIE_POINT_NUMBERS = 6,
    MAX_KEY_VALUES = 1 << 17, // A key's offset and its count each have 16 bits.
    MAX_DIRECTORIES_BEFORE_OVERVIEW = 1024,
};

// Returns a tag only if it has this type.
static RawTag find_typed(Bytes file, size_t directory, unsigned tag, unsigned type) {
    RawTag raw = tiff_find_tag(file, directory, tag);
    return raw.type == type ? raw : (RawTag){0};
}

// Returns 0 for an index past the tag's end.
static double double_at(Bytes file, RawTag raw, size_t index) {
    uint64_t bits = index < tiff_value_count(raw) ? tiff_value_at(file, raw, index) : 0;
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static size_t first_value(Bytes file, size_t directory, unsigned tag) {
    RawTag raw = tiff_find_tag(file, directory, tag);
    return tiff_value_count(raw) ? tiff_value_at(file, raw, 0) : 0;
}

static GeoKeys read_keys(Source *source, size_t directory, Report *report) {
    Bytes file = source->file;
    RawTag raw_shorts = find_typed(file, directory, TAG_GEO_KEYS, TIFF_SHORT);
    if (tiff_value_count(raw_shorts) < 4)
        return (GeoKeys){0};
    RawTag raw_doubles = find_typed(file, directory, TAG_GEO_DOUBLES, TIFF_DOUBLE);
    Bytes text = find_typed(file, directory, TAG_GEO_TEXT, TIFF_ASCII).values;
    GeoKeys keys = {.short_count = min_size(tiff_value_count(raw_shorts), MAX_KEY_VALUES),
                    .double_count = min_size(tiff_value_count(raw_doubles), MAX_KEY_VALUES),
                    .text_length = min_size(text.size, MAX_KEY_VALUES)};
    keys.text_length -= keys.text_length && !text.data[keys.text_length - 1];
    uint16_t *shorts = source_alloc(source, keys.short_count, sizeof *shorts, report);
    double *doubles = source_alloc(source, keys.double_count, sizeof *doubles, report);
    keys.text = source_keep_text(source, (const char *)text.data, keys.text_length, report);
    if (!shorts || !doubles || !keys.text)
        return (GeoKeys){0};
    for (size_t i = 0; i < keys.short_count; i++)
        shorts[i] = (uint16_t)tiff_value_at(file, raw_shorts, i);
    for (size_t i = 0; i < keys.double_count; i++)
        doubles[i] = double_at(file, raw_doubles, i);
    keys.shorts = shorts;
    keys.doubles = doubles;
    source->heap_bytes += raw_shorts.values.size + raw_doubles.values.size + keys.text_length;
    return keys;
}

// A tie point is a column, a row and a sample, and then x, y and z.
static void read_transform(Bytes file, size_t directory, RawTag ties, Georeference *draft) {
    RawTag scale = find_typed(file, directory, TAG_PIXEL_SCALE, TIFF_DOUBLE),
           matrix = find_typed(file, directory, TAG_TRANSFORMATION, TIFF_DOUBLE);
    // GDAL takes a negative vertical scale for a mistake, and keeps north at the top.
    double across = double_at(file, scale, 0), down = -fabs(double_at(file, scale, 1));
    Matrix stated = {0};
    if (across != 0 && down != 0 && tiff_value_count(ties) >= TIE_POINT_NUMBERS) {
        stated = (Matrix){
            .m = {{across, 0, double_at(file, ties, 3) - double_at(file, ties, 0) * across},
                  {0, down, double_at(file, ties, 4) - double_at(file, ties, 1) * down}}};
        draft->height_scale = double_at(file, scale, 2);
        draft->tie_sample = double_at(file, ties, 2);
        draft->tie_height = double_at(file, ties, 5);
    } else if (tiff_value_count(matrix) == 16) {
        for (size_t i = 0; i < 6; i++)
            stated.m[i / 3][i % 3] = double_at(file, matrix, i / 3 * 4 + (i % 3 == 2 ? 3 : i % 3));
    } else {
        return;
    }
    draft->has_transform = are_finite(stated.m[0], 3) && are_finite(stated.m[1], 3);
    draft->has_centred = draft->is_point;
    draft->centred = stated;
    draft->transform = draft->is_point ? shifted_transform(stated, -0.5) : stated;
}

static void read_points(Source *source, RawTag ties, Georeference *draft, Report *report) {
    size_t count = tiff_value_count(ties) / TIE_POINT_NUMBERS;
    if (count > MAX_CONTROL_POINTS)
        fail(report, "its %zu control points are more than the limit of %d; warp it with gdalwarp",
             count, MAX_CONTROL_POINTS);
    ControlPoint *points =
        count && !failed(report) ? source_alloc(source, count, sizeof *points, report) : NULL;
    if (!points)
        return;
    for (size_t i = 0; i < count; i++) {
        double tie[TIE_POINT_NUMBERS], shift = draft->is_point ? 0.5 : 0;
        for (size_t k = 0; k < TIE_POINT_NUMBERS; k++)
            tie[k] = double_at(source->file, ties, i * TIE_POINT_NUMBERS + k);
        if (are_finite(tie, TIE_POINT_NUMBERS))
            points[draft->point_count++] = (ControlPoint){.column = tie[0] + shift,
                                                          .row = tie[1] + shift,
                                                          .x = tie[3],
                                                          .y = tie[4],
                                                          .z = tie[5]};
    }
    draft->points = points;
    source->heap_bytes += count * sizeof *points;
}

static void read_georeference(Source *source, size_t directory, Size size, Report *report) {
    Bytes file = source->file;
    Georeference draft = {.keys = read_keys(source, directory, report)};
    draft.is_point = geo_key_code(&draft.keys, KEY_RASTER_TYPE) == RASTER_IS_POINT;
    RawTag ties = find_typed(file, directory, TAG_TIE_POINTS, TIFF_DOUBLE),
           rpc = find_typed(file, directory, TAG_RPC, TIFF_DOUBLE);
    read_transform(file, directory, ties, &draft);
    if (!draft.has_transform)
        read_points(source, ties, &draft, report);
    for (size_t i = 0; i < RPC_NUMBERS; i++)
        draft.rpc[i] = double_at(file, rpc, i);
    draft.has_rpc = tiff_value_count(rpc) == RPC_NUMBERS && are_finite(draft.rpc, RPC_NUMBERS);
    if (size.width && size.height)
        georeference_keep(source, &draft, size, report);
}

static Size size_of_picture(Bytes file, size_t directory) {
    return (Size){.width = first_value(file, directory, TIFFTAG_IMAGEWIDTH),
                  .height = first_value(file, directory, TIFFTAG_IMAGELENGTH)};
}

void tiff_read_place_of_other_file(Source *source, Bytes tiff, Report *report) {
    Bytes own = source->file;
    source->file = tiff;
    read_georeference(source, tiff_first_directory(tiff),
                      (Size){.width = source->shape.width, .height = source->shape.height}, report);
    source->file = own;
}

// Returns the full picture that comes last before an overview, or 0 if there is none.
static size_t picture_before(Bytes file, size_t overview) {
    size_t picture = 0, directory = tiff_first_directory(file);
    for (size_t i = 0; i < MAX_DIRECTORIES_BEFORE_OVERVIEW && directory && directory != overview;
         i++) {
        if (!(first_value(file, directory, TIFFTAG_SUBFILETYPE) &
              (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)))
            picture = directory;
        directory = tiff_directory_at(file, directory).next;
    }
    return directory == overview ? picture : 0;
}

// GDAL gives a band that states no unit that of the vertical CRS.
static void lend_height_unit(Source *source, Report *report) {
    const Georeference *georeference = source->metadata.georeference;
    const char *unit = georeference ? geo_keys_height_unit(&georeference->keys) : NULL;
    Band *bands = unit && describes_band(source, 0) ? source_bands(source, report) : NULL;
    for (size_t i = 0; bands && describes_band(source, i); i++)
        bands[i].unit = bands[i].unit ? bands[i].unit : unit;
}

void tiff_read_gdal_tags(Source *source, size_t directory, Report *report) {
    Bytes file = source->file;
    size_t picture = first_value(file, directory, TIFFTAG_SUBFILETYPE) == FILETYPE_REDUCEDIMAGE
                         ? picture_before(file, directory)
                         : 0;
    read_georeference(source, directory, size_of_picture(file, directory), report);
    // An overview has the place and the bands of its picture, but not its statistics.
    if (picture && !source->metadata.georeference)
        read_georeference(source, picture, size_of_picture(file, picture), report);
    if (picture)
        source->metadata.has_input_samples = false;
    read_item_tag(source,
                  tiff_find_tag(file, picture ? picture : directory, TAG_GDAL_METADATA).values,
                  report);
    lend_height_unit(source, report);
}
