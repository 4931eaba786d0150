#include <math.h>

#include "base/xml.h"
#include "codec/flaws.h"
#include "codec/geo/aux_xml.h"
#include "codec/geo/geo_keys.h"
#include "codec/geo/wkt.h"
#include "codec/geo/xml_text.h"

const char *const aux_fact_names[FACT_COUNT] = {[FACT_OFFSET] = "Offset",
                                                [FACT_SCALE] = "Scale",
                                                [FACT_UNIT] = "UnitType",
                                                [FACT_NAME] = "Description",
                                                [FACT_ROLE] = "ColorInterp"};

// The values below FACT_COUNT stand for the facts of a band.
typedef enum {
    IN_DOCUMENT = FACT_COUNT,
    IN_DATASET,
    IN_CRS,
    IN_TRANSFORM,
    IN_POINTS,
    IN_POINT,
    IN_METADATA,
    IN_ITEM,
    IN_BAND,
    IN_NODATA,
    IN_ARCGIS_PLACE,
    IN_ARCGIS_REFERENCE,
    IN_ARCGIS_CRS,
    IN_ARCGIS_CODE,
    IN_ARCGIS_WARP, // This is any other part of ArcGIS's place, at any depth.
    IN_ARCGIS_NUMBER,
    IN_COPIED, // This element of a band is passed on as it is.
    IN_UNREAD,
} Element;

static const struct {
    const char *name;
    Element parent, element;
} elements[] = {
    {"PAMDataset", IN_DOCUMENT, IN_DATASET},
    {"SRS", IN_DATASET, IN_CRS},
    {"GeoTransform", IN_DATASET, IN_TRANSFORM},
    {"GCPList", IN_DATASET, IN_POINTS},
    {"GCP", IN_POINTS, IN_POINT},
    {"Metadata", IN_DATASET, IN_METADATA},
    {"MDI", IN_METADATA, IN_ITEM},
    {"PAMRasterBand", IN_DATASET, IN_BAND},
    {"Metadata", IN_BAND, IN_METADATA},
    {"NoDataValue", IN_BAND, IN_NODATA},
    {"Histograms", IN_BAND, IN_COPIED},
    {"CategoryNames", IN_BAND, IN_COPIED},
    {"ColorTable", IN_BAND, IN_COPIED},
    {"GDALRasterAttributeTable", IN_BAND, IN_COPIED},
    {"GeodataXform", IN_METADATA, IN_ARCGIS_PLACE},
    {"GeodataXform", IN_DOCUMENT, IN_ARCGIS_PLACE}, // ArcGIS 9.3 writes nothing around it.
    {"SpatialReference", IN_ARCGIS_PLACE, IN_ARCGIS_REFERENCE},
    {"WKT", IN_ARCGIS_REFERENCE, IN_ARCGIS_CRS},
    {"WKID", IN_ARCGIS_REFERENCE, IN_ARCGIS_CODE},
    {"Double", IN_ARCGIS_WARP, IN_ARCGIS_NUMBER},
};

typedef struct {
    XmlReader xml;
    ItemReader items;
    const char *path;
    Georeference *draft;
    Element open[MAX_XML_DEPTH + 1];
    ByteArray text;
    // These are the domain of the open <Metadata>, and the one attribute that the innermost
    // element needs at its end.
    ByteArray domain, attribute;
    size_t band;
    bool has_transform;
    ARRAY_OF(ControlPoint) points;
    CrsText point_crs;
    CrsText arcgis_crs;
    bool has_arcgis_code; // ArcGIS gives its own number for the CRS.
    bool has_arcgis_warp; // ArcGIS moves the image by control points or by a formula.
    double rpc[RPC_NUMBERS];
    unsigned rpc_fields; // This has a bit for each field that was read.
    NoData nodata;
} AuxReader;

#define FAIL_HERE(reader, format, ...)                                                             \
    fail_at((reader)->xml.report, (reader)->path, xml_line(&(reader)->xml),                        \
            format "; repair this sidecar or remove it", __VA_ARGS__)

static Element element_named(const char *name, Element parent) {
    for (size_t i = 0; i < COUNT_OF(elements); i++)
        if (elements[i].parent == parent && strcasecmp(name, elements[i].name) == 0)
            return elements[i].element;
    for (BandFact fact = 0; parent == IN_BAND && fact < FACT_COUNT; fact++)
        if (strcasecmp(name, aux_fact_names[fact]) == 0)
            return (Element)fact;
    if (parent == IN_ARCGIS_PLACE || parent == IN_ARCGIS_WARP)
        return IN_ARCGIS_WARP;
    return parent == IN_COPIED ? IN_COPIED : IN_UNREAD;
}

static void remember(AuxReader *reader, ByteArray *target, const char *text) {
    target->count = 0;
    append_text(target, text ? text : "", reader->xml.report);
}

static void add_point(AuxReader *reader, const char **attributes) {
    static const char *const names[] = {"Pixel", "Line", "X", "Y", "Z"};
    double numbers[COUNT_OF(names)] = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text = xml_attribute(attributes, names[i]);
        if ((text || i + 1 < COUNT_OF(names)) &&
            !(parse_numbers(text, &numbers[i], 1) && isfinite(numbers[i])))
            FAIL_HERE(reader, "the %s of a <GCP> is missing or is not a number", names[i]);
    }
    if (reader->points.count == MAX_CONTROL_POINTS)
        FAIL_HERE(reader, "it has more control points than the limit of %d", MAX_CONTROL_POINTS);
    ControlPoint point = {
        .column = numbers[0], .row = numbers[1], .x = numbers[2], .y = numbers[3], .z = numbers[4]};
    (void)ARRAY_APPEND(reader->points, point, reader->xml.report);
}

static void start_band(AuxReader *reader, const char *text) {
    double number;
    if (!parse_numbers(text, &number, 1) || !(number >= 1) || number != floor(number))
        FAIL_HERE(reader, "a <%s> has no band number from 1 up", "PAMRasterBand");
    else
        reader->band = (size_t)fmin(number - 1, MAX_BANDS);
}

static void copy_start_tag(AuxReader *reader, const char *name, const char **attributes) {
    Report *report = reader->xml.report;
    append_format(&reader->text, report, "<%s", name);
    for (; *attributes; attributes += 2)
        append_attribute(&reader->text, attributes[0], attributes[1], report);
    append_text(&reader->text, ">", report);
}

static void on_start(void *context, const char *name, const char **attributes) {
    AuxReader *reader = context;
    Element parent = reader->open[reader->xml.depth - 1], element = element_named(name, parent);
    const char *axes = xml_attribute(attributes, "dataAxisToSRSAxisMapping");
    reader->open[reader->xml.depth] = element;
    if (parent != IN_COPIED)
        reader->text.count = 0;
    remember(reader, &reader->attribute,
             element == IN_CRS
                 ? axes
                 : xml_attribute(attributes, element == IN_NODATA ? "le_hex_equiv" : "key"));
    if (parent == IN_DOCUMENT && element == IN_UNREAD)
        FAIL_HERE(reader, "it starts with <%.40s>, and not with GDAL's <PAMDataset>", name);
    else if (element == IN_POINTS)
        reader->point_crs = (CrsText){
            .text = keep_item_text(&reader->items, xml_attribute(attributes, "Projection")),
            .axes = keep_item_text(&reader->items, axes)};
    else if (element == IN_POINT)
        add_point(reader, attributes);
    else if (element == IN_METADATA)
        remember(reader, &reader->domain, xml_attribute(attributes, "domain"));
    else if (element == IN_BAND)
        start_band(reader, xml_attribute(attributes, "band"));
    else if (element == IN_COPIED)
        copy_start_tag(reader, name, attributes);
    reader->has_arcgis_code |= element == IN_ARCGIS_CODE;
    reader->has_arcgis_warp |= element == IN_ARCGIS_NUMBER;
    reader->items.has_unread |= element == IN_UNREAD || element == IN_ARCGIS_NUMBER;
}

static void on_text(void *context, const char *text, size_t length) {
    AuxReader *reader = context;
    Report *report = reader->xml.report;
    Element element = reader->open[reader->xml.depth];
    Bytes bytes = {(const uint8_t *)text, length};
    if (element == IN_COPIED) {
        reader->attribute.count = 0;
        append_bytes(&reader->attribute, bytes, report);
        if (as_string(&reader->attribute, report))
            append_escaped(&reader->text, (const char *)reader->attribute.items, false, report);
    } else if (element != IN_UNREAD) {
        append_bytes(&reader->text, bytes, report);
    }
}

static void take_crs(AuxReader *reader, CrsText *crs, const char *name, const char *text,
                     const char *axes) {
    if (strpbrk(text, "[]") && !is_wkt(text))
        FAIL_HERE(reader, "the WKT in <%s> is not complete", name);
    else if (*text)
        *crs = (CrsText){.text = keep_item_text(&reader->items, text),
                         .axes = keep_item_text(&reader->items, axes)};
}

static void take_transform(AuxReader *reader, const char *text) {
    double n[6];
    if (!parse_numbers(text, n, COUNT_OF(n)) || !are_finite(n, COUNT_OF(n))) {
        FAIL_HERE(reader, "<GeoTransform> holds '%.80s', and not six numbers", text);
        return;
    }
    // This is how GDAL says that there is no transform.
    if (n[0] == 0 && n[1] == 1 && n[2] == 0 && n[3] == 0 && n[4] == 0 && n[5] == 1)
        return;
    reader->draft->transform = (Matrix){.m = {{n[1], n[2], n[0]}, {n[4], n[5], n[3]}}};
    reader->has_transform = true;
}

// A single number may be followed by its unit, as in "+002047.00 pixels".
static void take_rpc_field(AuxReader *reader, const char *name, char *text) {
    for (size_t field = 0; field < RPC_FIELDS; field++) {
        if (strcasecmp(name, rpc_field_names[field]) != 0)
            continue;
        size_t start = rpc_field_start(field), count = rpc_field_start(field + 1) - start;
        if (count == 1)
            text[strcspn(text, " ")] = '\0';
        if (!parse_numbers(text, reader->rpc + start, count) ||
            !are_finite(reader->rpc + start, count))
            FAIL_HERE(reader, "the RPC item %s does not hold %s", rpc_field_names[field],
                      count == 1 ? "a number" : "20 numbers");
        reader->rpc_fields |= ONLY(field);
    }
}

static void take_item(AuxReader *reader, const char *name, char *text) {
    const char *domain = as_string(&reader->domain, reader->xml.report);
    Georeference *draft = reader->draft;
    if (!domain)
        return;
    if (reader->band == WHOLE_IMAGE && strcasecmp(domain, "RPC") == 0)
        take_rpc_field(reader, name, text);
    else if (strcasecmp(name, "AREA_OR_POINT") == 0 && !draft->keys.short_count)
        draft->is_point = strcasecmp(text, "Point") == 0;
    else
        add_item(&reader->items,
                 (GdalItem){.band = reader->band, .domain = domain, .name = name, .value = text});
}

// GDAL adds the bytes of a value, lowest first, where its digits would not give it exactly.
static void take_nodata(AuxReader *reader, const char *text, const char *hex) {
    NoData nodata = {.is_set = true};
    if (strlen(hex) == 16 && strspn(hex, "0123456789abcdefABCDEF") == 16)
        memcpy(&nodata.value, &(uint64_t){__builtin_bswap64(strtoull(hex, NULL, 16))},
               sizeof nodata.value);
    else if (!parse_numbers(text, &nodata.value, 1))
        FAIL_HERE(reader, "<NoDataValue> holds '%.40s', which is not a number", text);
    // The no-data index of a palette also applies to its colours, as a mask.
    const Source *source = reader->items.source;
    if (!describes_band(source, reader->band) && !(source->palette_size && reader->band == 0))
        reader->items.has_unread = true;
    else if (!reader->nodata.is_set)
        reader->nodata = nodata;
    else if (!source->options.nodata.is_set && nodata.value != reader->nodata.value &&
             !(isnan(nodata.value) && isnan(reader->nodata.value)))
        fail_at(
            reader->xml.report, reader->path, 0,
            "it gives the bands different no-data values, %g and %g, but an image can have only one; choose it with --nodata",
            reader->nodata.value, nodata.value);
}

static void on_end(void *context, const char *name) {
    AuxReader *reader = context;
    Report *report = reader->xml.report;
    Element element = reader->open[reader->xml.depth];
    if (element == IN_COPIED)
        append_format(&reader->text, report, "</%s>", name);
    const char *attribute = as_string(&reader->attribute, report);
    char *text = as_trimmed_string(&reader->text, report);
    if (!text || !attribute || reader->open[reader->xml.depth - 1] == IN_COPIED)
        return;
    if (element == IN_CRS)
        take_crs(reader, &reader->draft->crs, name, text, attribute);
    else if (element == IN_ARCGIS_CRS && strchr(text, '['))
        take_crs(reader, &reader->arcgis_crs, name, text, NULL);
    else if (element == IN_TRANSFORM)
        take_transform(reader, text);
    else if (element == IN_ITEM)
        take_item(reader, attribute, text);
    else if (element == IN_NODATA)
        take_nodata(reader, text, attribute);
    else if (element == IN_BAND)
        reader->band = WHOLE_IMAGE;
    else if (element == IN_COPIED)
        add_item(&reader->items,
                 (GdalItem){.band = reader->band, .name = name, .value = text, .is_element = true});
    else if (element < IN_DOCUMENT &&
             !add_band_fact(&reader->items, reader->band, (BandFact)element, text))
        FAIL_HERE(reader, "<%s> holds '%.40s', which is not a number", name, text);
    reader->text.count = 0;
}

// As in GDAL, ArcGIS's CRS overrules <SRS>, and <GeoTransform> overrules ArcGIS's warp. The warp is
// not read, since the sidecar does not say whether it starts from pixels, inches or map units.
static void settle_arcgis_place(AuxReader *reader) {
    if (reader->arcgis_crs.text)
        reader->draft->crs = reader->arcgis_crs;
    bool has_crs = reader->draft->crs.text || geo_keys_state_crs(&reader->draft->keys);
    const char *lost = reader->has_arcgis_warp && !reader->has_transform
                           ? "control points or a warp"
                       : reader->has_arcgis_code && !has_crs ? "a CRS without its WKT"
                                                             : NULL;
    if (lost)
        refuse_results(
            reader->items.source, reader->xml.report,
            "ArcGIS has put %s in %s, which a result would lose; export a GeoTIFF from a GIS "
            "program that shows the place, or remove this sidecar to do without it",
            lost, reader->path);
}

// A transform in the sidecar replaces the file's own control points too. Control points in the
// sidecar leave the file's own transform, as they do in GDAL.
static void settle_place(AuxReader *reader) {
    Georeference *draft = reader->draft;
    Source *source = reader->items.source;
    size_t count = reader->points.count;
    if (!reader->has_transform && !count)
        return;
    ControlPoint *points = source_alloc(source, count, sizeof *points, reader->xml.report);
    if (points && count)
        memcpy(points, reader->points.items, count * sizeof *points);
    source->heap_bytes += count * sizeof *points;
    draft->points = points;
    draft->point_count = points ? count : 0;
    draft->has_transform |= reader->has_transform;
    draft->has_centred &= !reader->has_transform;
    if (count && reader->point_crs.text)
        *(draft->has_transform ? &draft->point_crs : &draft->crs) = reader->point_crs;
}

static void settle_rpc(AuxReader *reader) {
    if (!reader->rpc_fields)
        return;
    for (size_t field = RPC_ROW_OFFSET; field < RPC_FIELDS; field++)
        if (!(reader->rpc_fields & ONLY(field)))
            FAIL_HERE(reader, "its RPC metadata lacks %s", rpc_field_names[field]);
    memcpy(reader->draft->rpc, reader->rpc, sizeof reader->rpc);
    reader->draft->has_rpc = true;
}

bool read_aux_xml(Source *source, Bytes xml, const char *path, Georeference *draft,
                  Report *report) {
    AuxReader reader = {.xml = {.start = on_start,
                                .end = on_end,
                                .text = on_text,
                                .context = &reader,
                                .report = report},
                        .items = {.source = source, .report = report},
                        .path = path,
                        .draft = draft,
                        .open = {IN_DOCUMENT},
                        .band = WHOLE_IMAGE,
                        .rpc = {[RPC_ERROR_BIAS] = -1, [RPC_ERROR_RANDOM] = -1}};
    if (!xml_parse(&reader.xml, xml))
        FAIL_HERE(&reader, "it is not valid XML (%s)", xml_fault_text(&reader.xml));
    if (reader.items.has_too_many)
        FAIL_HERE(&reader, "its items are over the limit of %d, or of %d MiB", MAX_GDAL_ITEMS,
                  MAX_GDAL_XML_BYTES >> 20);
    settle_arcgis_place(&reader);
    settle_place(&reader);
    settle_rpc(&reader);
    if (reader.nodata.is_set)
        source->metadata.nodata = reader.nodata;
    item_reader_finish(&reader.items);
    xml_close(&reader.xml);
    free(reader.text.items);
    free(reader.domain.items);
    free(reader.attribute.items);
    free(reader.points.items);
    return reader.has_transform || reader.points.count;
}
