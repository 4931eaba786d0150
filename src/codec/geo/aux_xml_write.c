#include "codec/geo/aux_xml.h"
#include "codec/geo/geo_keys.h"
#include "codec/geo/key_wkt.h"
#include "codec/geo/xml_text.h"

// The text may lie in `room`.
static CrsText crs_of(const Georeference *georeference, ByteArray *room, Report *report) {
    if (georeference->crs.text || !geo_keys_state_crs(&georeference->keys))
        return georeference->crs;
    if (append_crs_of_keys(room, &georeference->keys, report))
        return (CrsText){.text = as_string(room, report)};
    add_warning(report,
                "its CRS has no EPSG code, and is of a kind that cannot be stated in a "
                "sidecar, so the result has coordinates but no CRS; write a TIFF to keep it");
    return (CrsText){0};
}

bool aux_xml_holds_crs(const Metadata *metadata, Report *report) {
    if (!metadata->georeference)
        return true;
    ByteArray room = {0};
    Report own;
    report_clear(&own);
    crs_of(metadata->georeference, &room, &own);
    free(room.items);
    if (failed(&own))
        fail_out_of_memory(report);
    return !own.warning_count;
}

static void write_points(ByteArray *xml, const Metadata *metadata, CrsText crs, Report *report) {
    append_text(xml, "  <GCPList", report);
    append_attribute(xml, "Projection", crs.text, report);
    append_attribute(xml, "dataAxisToSRSAxisMapping", crs.axes, report);
    append_text(xml, ">\n", report);
    for (size_t i = 0; i < metadata->georeference->point_count; i++) {
        ControlPoint point = moved_point(metadata, i);
        append_format(xml, report,
                      "    <GCP Id=\"%zu\" Pixel=\"%.17g\" Line=\"%.17g\" X=\"%.17g\" Y=\"%.17g\" "
                      "Z=\"%.17g\"/>\n",
                      i + 1, point.column, point.row, point.x, point.y, point.z);
    }
    append_text(xml, "  </GCPList>\n", report);
}

static void write_rpc(ByteArray *xml, const Metadata *metadata, Report *report) {
    double rpc[RPC_NUMBERS];
    move_rpc(metadata, rpc);
    append_text(xml, "  <Metadata domain=\"RPC\">\n", report);
    for (size_t field = 0; field < RPC_FIELDS; field++) {
        append_format(xml, report, "    <MDI key=\"%s\">", rpc_field_names[field]);
        for (size_t i = rpc_field_start(field); i < rpc_field_start(field + 1); i++)
            append_format(xml, report, "%s%.17g", i > rpc_field_start(field) ? " " : "", rpc[i]);
        append_text(xml, "</MDI>\n", report);
    }
    append_text(xml, "  </Metadata>\n", report);
}

static void write_place(ByteArray *xml, const Metadata *metadata, Report *report) {
    const Georeference *georeference = metadata->georeference;
    ByteArray room = {0};
    CrsText crs = crs_of(georeference, &room, report);
    if (crs.text && (georeference->has_transform || !georeference->point_count)) {
        append_text(xml, "  <SRS", report);
        append_attribute(xml, "dataAxisToSRSAxisMapping", crs.axes, report);
        append_text(xml, ">", report);
        append_escaped(xml, crs.text, false, report);
        append_text(xml, "</SRS>\n", report);
    }
    if (georeference->has_transform) {
        Matrix t = moved_transform(metadata);
        append_format(xml, report,
                      "  <GeoTransform>%.17g, %.17g, %.17g, %.17g, %.17g, %.17g</GeoTransform>\n",
                      t.m[0][2], t.m[0][0], t.m[0][1], t.m[1][2], t.m[1][0], t.m[1][1]);
    }
    if (georeference->point_count)
        write_points(xml, metadata, georeference->point_crs.text ? georeference->point_crs : crs,
                     report);
    if (georeference->has_rpc)
        write_rpc(xml, metadata, report);
    if (georeference->is_point)
        append_text(xml,
                    "  <Metadata>\n    <MDI key=\"AREA_OR_POINT\">Point</MDI>\n  </Metadata>\n",
                    report);
    free(room.items);
}

static bool share_domain(const GdalItem *item, const GdalItem *other) {
    return other && !other->is_element &&
           strcmp(item->domain ? item->domain : "", other->domain ? other->domain : "") == 0;
}

// GDAL joins the <Metadata> elements of one domain, so each run of items gets its own.
static void write_items(ByteArray *xml, const Metadata *metadata, size_t band, Report *report) {
    const char *indent = band == WHOLE_IMAGE ? "  " : "    ";
    size_t next = 0;
    const GdalItem *previous = NULL, *item = next_item(metadata, band, &next), *following;
    for (; item; previous = item, item = following) {
        following = next_item(metadata, band, &next);
        if (item->is_element) {
            append_format(xml, report, "%s%s\n", indent, item->value);
            continue;
        }
        if (!share_domain(item, previous)) {
            append_format(xml, report, "%s<Metadata", indent);
            append_attribute(xml, "domain", item->domain, report);
            append_text(xml, ">\n", report);
        }
        append_format(xml, report, "%s  <MDI", indent);
        append_attribute(xml, "key", item->name, report);
        append_text(xml, ">", report);
        append_escaped(xml, item->value, false, report);
        append_text(xml, "</MDI>\n", report);
        if (!share_domain(item, following))
            append_format(xml, report, "%s</Metadata>\n", indent);
    }
}

static void write_element(ByteArray *xml, const char *name, const char *value, Report *report) {
    if (!value)
        return;
    append_format(xml, report, "    <%s>", name);
    append_escaped(xml, value, false, report);
    append_format(xml, report, "</%s>\n", name);
}

static void write_band(ByteArray *xml, const Metadata *metadata, SampleType type, size_t band,
                       Report *report) {
    char number[NUMBER_TEXT_BYTES];
    size_t start = xml->count;
    append_format(xml, report, "  <PAMRasterBand band=\"%zu\">\n", band + 1);
    size_t contents = xml->count;
    if (metadata->nodata.is_set)
        write_element(xml, "NoDataValue", nodata_text(metadata->nodata, type, number), report);
    for (BandFact fact = 0; fact < FACT_COUNT; fact++)
        write_element(xml, aux_fact_names[fact],
                      band_fact_text(metadata, metadata->roles, band, fact, number), report);
    write_items(xml, metadata, band, report);
    if (xml->count == contents)
        xml->count = start;
    else
        append_text(xml, "  </PAMRasterBand>\n", report);
}

void write_aux_xml(ByteArray *xml, const Metadata *metadata, Shape shape, Report *report) {
    append_text(xml, "<PAMDataset>\n", report);
    if (metadata->georeference)
        write_place(xml, metadata, report);
    write_items(xml, metadata, WHOLE_IMAGE, report);
    for (size_t band = 0; band < band_count(shape, metadata->roles); band++)
        write_band(xml, metadata, shape.type, band, report);
    append_text(xml, "</PAMDataset>\n", report);
}
