#include "codec/geo/item_tag.h"

#include "base/xml.h"
#include "codec/flaws.h"
#include "codec/geo/items.h"
#include "codec/geo/xml_text.h"

static const struct {
    const char *name, *role;
} facts[FACT_COUNT] = {
    [FACT_OFFSET] = {"OFFSET", "offset"},         [FACT_SCALE] = {"SCALE", "scale"},
    [FACT_UNIT] = {"UNITTYPE", "unittype"},       [FACT_NAME] = {"DESCRIPTION", "description"},
    [FACT_ROLE] = {"COLORINTERP", "colorinterp"},
};

typedef struct {
    XmlReader xml;
    ItemReader items;
    // These describe the open <Item>. Its fact is FACT_COUNT if it is a plain item.
    bool is_in_item;
    size_t band;
    BandFact fact;
    ByteArray name, domain, text;
} TagReader;

static void copy_attribute(ByteArray *target, const char **attributes, const char *name,
                           Report *report) {
    const char *value = xml_attribute(attributes, name);
    target->count = 0;
    append_text(target, value ? value : "", report);
}

static void on_start(void *context, const char *name, const char **attributes) {
    TagReader *reader = context;
    reader->is_in_item = reader->xml.depth == 2 && strcasecmp(name, "Item") == 0;
    const char *sample = xml_attribute(attributes, "sample"),
               *role = xml_attribute(attributes, "role");
    reader->band = sample ? min_size(strtoul(sample, NULL, 10), MAX_BANDS) : WHOLE_IMAGE;
    reader->fact = sample && role ? 0 : FACT_COUNT;
    while (reader->fact < FACT_COUNT && strcasecmp(role, facts[reader->fact].role) != 0)
        reader->fact++;
    copy_attribute(&reader->name, attributes, "name", reader->xml.report);
    copy_attribute(&reader->domain, attributes, "domain", reader->xml.report);
    reader->text.count = 0;
}

static void on_text(void *context, const char *text, size_t length) {
    TagReader *reader = context;
    append_bytes(&reader->text, (Bytes){(const uint8_t *)text, length}, reader->xml.report);
}

// GDAL escapes a value once more than XML asks for. Other writers do not, so an ampersand that
// starts no entity stays.
static void unescape(char *text) {
    static const struct {
        const char *entity;
        char character;
    } escapes[] = {{"&amp;", '&'},  {"&lt;", '<'},    {"&gt;", '>'},
                   {"&quot;", '"'}, {"&apos;", '\''}, {"&#13;", '\r'}};
    char *target = text;
    while (*text) {
        size_t i = *text == '&' ? 0 : COUNT_OF(escapes);
        while (i < COUNT_OF(escapes) &&
               strncmp(text, escapes[i].entity, strlen(escapes[i].entity)) != 0)
            i++;
        *target++ = *(i < COUNT_OF(escapes) ? &escapes[i].character : text);
        text += i < COUNT_OF(escapes) ? strlen(escapes[i].entity) : 1;
    }
    *target = '\0';
}

static void on_end(void *context, const char *name) {
    (void)name;
    TagReader *reader = context;
    Report *report = reader->xml.report;
    GdalItem item = {.band = reader->band,
                     .domain = as_string(&reader->domain, report),
                     .name = as_string(&reader->name, report)};
    char *value = as_string(&reader->text, report);
    if (!reader->is_in_item || !value)
        return;
    reader->is_in_item = false;
    unescape(value);
    item.value = value;
    if (reader->fact == FACT_COUNT)
        add_item(&reader->items, item);
    else if (!add_band_fact(&reader->items, item.band, reader->fact, value))
        add_warning(report, "the %s of a band is not a number, and is left out",
                    facts[reader->fact].role);
}

void read_item_tag(Source *source, Bytes xml, Report *report) {
    xml.size = xml.size ? strnlen((const char *)xml.data, xml.size) : 0;
    if (!xml.size)
        return;
    TagReader reader = {.xml = {.start = on_start,
                                .end = on_end,
                                .text = on_text,
                                .context = &reader,
                                .report = report},
                        .items = {.source = source, .report = report}};
    if (xml.size <= MAX_GDAL_XML_BYTES && !xml_parse(&reader.xml, xml) && !failed(report))
        add_warning(report,
                    "its GDAL metadata is not valid XML (%s), so band names, scales and other "
                    "items from line %zu on are left out",
                    xml_fault_text(&reader.xml), xml_line(&reader.xml));
    if (xml.size > MAX_GDAL_XML_BYTES || reader.items.has_too_many)
        refuse_results(
            source, report,
            "its GDAL metadata is over the limit of %d MiB or %d items, so a result would "
            "lose some of it; remove items, as `gdal_edit -unsetmd` does",
            MAX_GDAL_XML_BYTES >> 20, MAX_GDAL_ITEMS);
    item_reader_finish(&reader.items);
    xml_close(&reader.xml);
    free(reader.name.items);
    free(reader.domain.items);
    free(reader.text.items);
}

static void write_item(ByteArray *xml, GdalItem item, const char *role, Report *report) {
    append_text(xml, xml->count ? "  <Item" : "<GDALMetadata>\n  <Item", report);
    append_attribute(xml, "name", item.name, report);
    if (item.band != WHOLE_IMAGE)
        append_format(xml, report, " sample=\"%zu\"", item.band);
    append_attribute(xml, "role", role, report);
    append_attribute(xml, "domain", item.domain, report);
    append_text(xml, ">", report);
    append_escaped(xml, item.value, true, report);
    append_text(xml, "</Item>\n", report);
}

static void write_items(ByteArray *xml, const Metadata *metadata, size_t band, Report *report) {
    size_t next = 0;
    for (const GdalItem *found; (found = next_item(metadata, band, &next));) {
        GdalItem item = *found;
        item.band = band;
        if (!item.is_element)
            write_item(xml, item, NULL, report);
    }
}

void write_item_tag(ByteArray *xml, const Metadata *metadata, size_t bands, Roles stored,
                    Report *report) {
    write_items(xml, metadata, WHOLE_IMAGE, report);
    for (size_t band = 0; band < bands; band++) {
        write_items(xml, metadata, band, report);
        for (BandFact fact = 0; fact < FACT_COUNT; fact++) {
            char number[NUMBER_TEXT_BYTES];
            GdalItem item = {.band = band,
                             .name = facts[fact].name,
                             .value = band_fact_text(metadata, stored, band, fact, number)};
            if (item.value)
                write_item(xml, item, facts[fact].role, report);
        }
    }
    if (!xml->count)
        return;
    append_text(xml, "</GDALMetadata>", report);
    append_zeros(xml, 1, report);
}
