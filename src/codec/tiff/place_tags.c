#include "codec/tiff/place_tags.h"

#include <tiffio.h>

#include "codec/geo/geo_keys.h"
#include "codec/tiff/tags.h"

enum {
    TIE_POINT_NUMBERS = 6,
    MAX_TIE_POINTS = UINT16_MAX / TIE_POINT_NUMBERS, // GDAL reads no more from the tag.
};

bool tiff_holds_georeference(const Georeference *georeference) {
    return geo_keys_can_hold(georeference) &&
           georeference->point_count <= (georeference->has_transform ? 0 : MAX_TIE_POINTS);
}

// More programs read a scale and a tie point than a matrix, but those need north at the top.
static void add_transform(TiffWriter *writer, const Metadata *metadata) {
    const Georeference *georeference = metadata->georeference;
    Matrix t =
        georeference->is_point ? moved_centred_transform(metadata) : moved_transform(metadata);
    if (t.m[0][1] == 0 && t.m[1][0] == 0 && t.m[0][0] > 0 && t.m[1][1] < 0) {
        const double scale[] = {t.m[0][0], -t.m[1][1], georeference->height_scale},
                     tie[] = {0,         0,         georeference->tie_sample,
                              t.m[0][2], t.m[1][2], georeference->tie_height};
        tiff_add_values(writer, TAG_PIXEL_SCALE, TIFF_DOUBLE, scale, COUNT_OF(scale));
        tiff_add_values(writer, TAG_TIE_POINTS, TIFF_DOUBLE, tie, COUNT_OF(tie));
        return;
    }
    const double matrix[4][4] = {{t.m[0][0], t.m[0][1], 0, t.m[0][2]},
                                 {t.m[1][0], t.m[1][1], 0, t.m[1][2]},
                                 {0, 0, 0, 0},
                                 {0, 0, 0, 1}};
    tiff_add_values(writer, TAG_TRANSFORMATION, TIFF_DOUBLE, matrix, 16);
}

void tiff_add_transform_or_points(TiffWriter *writer, const Metadata *metadata) {
    const Georeference *georeference = metadata->georeference;
    if (georeference && georeference->has_transform)
        add_transform(writer, metadata);
    if (!georeference || georeference->has_transform || !georeference->point_count ||
        georeference->point_count > MAX_TIE_POINTS)
        return;
    size_t offset = tiff_add_entry(writer, TAG_TIE_POINTS, TIFF_DOUBLE,
                                   TIE_POINT_NUMBERS * georeference->point_count);
    double shift = georeference->is_point ? 0.5 : 0;
    for (size_t i = 0; i < georeference->point_count; i++) {
        ControlPoint point = moved_point(metadata, i);
        const double tie[] = {
            point.column - shift, point.row - shift, 0, point.x, point.y, point.z};
        tiff_put_bytes(writer, offset + i * sizeof tie, tie, sizeof tie);
    }
}

void tiff_add_geo_keys(TiffWriter *writer, const Metadata *metadata) {
    if (!metadata->georeference)
        return;
    GeoKeyRoom room;
    GeoKeys keys = geo_keys_for(metadata->georeference, &room);
    tiff_add_values(writer, TAG_GEO_KEYS, TIFF_SHORT, keys.shorts, keys.short_count);
    tiff_add_values(writer, TAG_GEO_DOUBLES, TIFF_DOUBLE, keys.doubles, keys.double_count);
    tiff_add_values(writer, TAG_GEO_TEXT, TIFF_ASCII, keys.text,
                    keys.text_length ? keys.text_length + 1 : 0);
}

void tiff_add_rpc(TiffWriter *writer, const Metadata *metadata) {
    if (!metadata->georeference || !metadata->georeference->has_rpc)
        return;
    double rpc[RPC_NUMBERS];
    move_rpc(metadata, rpc);
    tiff_add_values(writer, TAG_RPC, TIFF_DOUBLE, rpc, RPC_NUMBERS);
}
