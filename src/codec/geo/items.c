#include "codec/geo/items.h"

#include <inttypes.h>
#include <stdio.h>

#include "codec/geo/georeference.h"
#include "codec/geo/xml_text.h"
#include "image/sample_bits.h"

enum {
    BLOCK_OVERHEAD_BYTES = 48, // A block from source_alloc takes about this much more than asked.
    MARKUP_BYTES = 256,        // This is enough for the tags around one item, or for one point.
};

static bool starts_with(const char *text, const char *start) {
    return strncasecmp(text, start, strlen(start)) == 0;
}

static bool is_same(const char *text, const char *other) {
    return text && strcasecmp(text, other) == 0;
}

bool describes_band(const Source *source, size_t band) {
    bool is_expanded = source->palette_size && !source->metadata.palette.colours.size;
    return !is_expanded && band < band_count(source->shape, source->metadata.roles);
}

const char *keep_item_text(ItemReader *reader, const char *text) {
    if (!text || !*text)
        return NULL;
    reader->text_bytes += strlen(text);
    reader->source->heap_bytes += strlen(text) + BLOCK_OVERHEAD_BYTES;
    return source_keep_text(reader->source, text, strlen(text), reader->report);
}

static bool tells_of_storage(const GdalItem *item) {
    static const char *const domains[] = {"IMAGE_STRUCTURE", "COLOR_PROFILE", "TILING_SCHEME",
                                          "SUBDATASETS", "DERIVED_SUBDATASETS"};
    static const char *const names[] = {"AREA_OR_POINT",       "OVR_RESAMPLING_ALG",
                                        "INTERNAL_MASK_FLAGS", "TIFFTAG_XRESOLUTION",
                                        "TIFFTAG_YRESOLUTION", "TIFFTAG_RESOLUTIONUNIT"};
    bool tells = false;
    for (size_t i = 0; i < COUNT_OF(domains); i++)
        tells |= is_same(item->domain, domains[i]);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        tells |= starts_with(item->name, names[i]);
    return tells;
}

void add_item(ItemReader *reader, GdalItem item) {
    if (!item.name || !*item.name || !*item.value || tells_of_storage(&item) ||
        (item.band != WHOLE_IMAGE && !describes_band(reader->source, item.band)))
        return;
    // The limit on text matters because each item has a copy of its domain's name.
    if (reader->items.count == MAX_GDAL_ITEMS || reader->text_bytes > MAX_GDAL_XML_BYTES) {
        reader->has_too_many = true;
        return;
    }
    item.domain = keep_item_text(reader, item.domain);
    item.name = keep_item_text(reader, item.name);
    item.value = keep_item_text(reader, item.value);
    (void)ARRAY_APPEND(reader->items, item, reader->report);
}

bool add_band_fact(ItemReader *reader, size_t band, BandFact fact, const char *text) {
    Source *source = reader->source;
    double number = 0;
    if (fact <= FACT_SCALE && !parse_numbers(text, &number, 1))
        return false;
    Band *bands = describes_band(source, band) ? source_bands(source, reader->report) : NULL;
    if (!bands)
        return true;
    if (fact <= FACT_SCALE) {
        *(fact == FACT_SCALE ? &bands[band].scale : &bands[band].offset) = number;
    } else if (fact != FACT_ROLE) {
        *(fact == FACT_NAME ? &bands[band].name : &bands[band].unit) = keep_item_text(reader, text);
    } else if (source->codec->holds_bands) {
        // GDAL knows no role with so long a name, and role_text has no room for one.
        char *word =
            (char *)keep_item_text(reader, strlen(text) < NUMBER_TEXT_BYTES ? text : "undefined");
        for (char *at = word; at && *at; at++)
            *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
        bands[band].role = word;
    }
    return true;
}

static const char *implied_role(Roles roles, size_t band) {
    static const char *const colours[] = {"red", "green", "blue"};
    if (roles.alpha && band == roles.alpha)
        return "alpha";
    if (roles.colours == COLOURS_RGB && band < COUNT_OF(colours))
        return colours[band];
    return band ? "undefined" : "gray";
}

// GDAL's words overrule the file's own roles. A band keeps its word only where it says more.
static void settle_band_roles(Metadata *metadata, size_t count) {
    Band *bands = (Band *)metadata->bands;
    bool has_words = false;
    for (size_t i = 0; bands && i < count; i++)
        has_words |= bands[i].role != NULL;
    if (!has_words)
        return;
    Roles roles = {.colours = count < 3 ? COLOURS_GREY : COLOURS_RGB,
                   .has_mask = metadata->roles.has_mask};
    for (size_t i = 0; i < count; i++) {
        if (!bands[i].role || is_same(bands[i].role, "palette"))
            bands[i].role = implied_role(metadata->roles, i);
        if (i < 3 && !is_same(bands[i].role, implied_role((Roles){.colours = COLOURS_RGB}, i)))
            roles.colours = COLOURS_GREY;
        if (!roles.alpha && is_same(bands[i].role, "alpha"))
            roles.alpha = i;
    }
    for (size_t i = 0; i < count; i++)
        if (is_same(bands[i].role, implied_role(roles, i)))
            bands[i].role = NULL;
    metadata->roles = roles;
}

void item_reader_finish(ItemReader *reader) {
    Source *source = reader->source;
    Metadata *metadata = &source->metadata;
    settle_band_roles(metadata, band_count(source->shape, metadata->roles));
    GdalItems earlier = metadata->items ? *metadata->items : (GdalItems){0};
    size_t count = earlier.count + reader->items.count;
    GdalItems *kept =
        reader->items.count || reader->has_unread
            ? source_alloc(source, 1, sizeof *kept + count * sizeof(GdalItem), reader->report)
            : NULL;
    if (kept) {
        GdalItem *items = (GdalItem *)(kept + 1);
        for (size_t i = 0; i < count; i++)
            items[i] =
                i < earlier.count ? earlier.items[i] : reader->items.items[i - earlier.count];
        *kept = (GdalItems){.items = items,
                            .count = count,
                            .text_bytes = earlier.text_bytes + reader->text_bytes,
                            .has_unread = reader->has_unread};
        metadata->items = kept;
        source->heap_bytes += count * sizeof *items;
    }
    free(reader->items.items);
}

static bool still_holds(const GdalItem *item, const Metadata *metadata) {
    if (starts_with(item->name, "STATISTICS_") || is_same(item->name, "Histograms") ||
        is_same(item->name, "TIFFTAG_MINSAMPLEVALUE") ||
        is_same(item->name, "TIFFTAG_MAXSAMPLEVALUE"))
        return metadata->has_input_samples && !metadata->nodata.is_from_option;
    // The other elements give names or colours to sample values.
    if (item->is_element)
        return metadata->has_input_classes;
    // This domain names other files that hold each pixel's coordinates.
    return !is_same(item->domain, "GEOLOCATION") || !has_moved(metadata);
}

const GdalItem *next_item(const Metadata *metadata, size_t band, size_t *next) {
    size_t origin = band != WHOLE_IMAGE && metadata->bands ? metadata->bands[band].origin : band;
    while (metadata->items && (origin != NEW_BAND || band == WHOLE_IMAGE) &&
           *next < metadata->items->count) {
        const GdalItem *item = &metadata->items->items[(*next)++];
        if (item->band == origin && still_holds(item, metadata))
            return item;
    }
    return NULL;
}

static const char *role_text(const Metadata *metadata, Roles stored, size_t band, const char *word,
                             char text[NUMBER_TEXT_BYTES]) {
    Roles roles = metadata->roles;
    roles.colours = roles.colours == COLOURS_UNSTATED ? stored.colours : roles.colours;
    // --last-band may have overruled the band's word.
    if (!word || (roles.alpha && band == roles.alpha))
        word = implied_role(roles, band);
    if (is_same(word, implied_role(stored, band)))
        return NULL;
    snprintf(text, NUMBER_TEXT_BYTES, "%s", word);
    text[0] = (char)(*text >= 'a' && *text <= 'z' ? *text - 'a' + 'A' : *text);
    return text;
}

const char *band_fact_text(const Metadata *metadata, Roles stored, size_t band, BandFact fact,
                           char number[NUMBER_TEXT_BYTES]) {
    Band own = metadata->bands ? metadata->bands[band] : (Band){.scale = 1};
    if (fact == FACT_ROLE)
        return role_text(metadata, stored, band, own.role, number);
    if (fact > FACT_SCALE)
        return fact == FACT_NAME ? own.name : own.unit;
    if (own.scale == 1 && own.offset == 0)
        return NULL;
    snprintf(number, NUMBER_TEXT_BYTES, "%.17g", fact == FACT_SCALE ? own.scale : own.offset);
    return number;
}

// GDAL reads the value for 64-bit integers as an integer, so it must have no exponent.
const char *nodata_text(NoData nodata, SampleType type, char number[NUMBER_TEXT_BYTES]) {
    uint64_t clamped = 0, bits = rounded_bits(type, nodata.value, &clamped);
    if (isnan(nodata.value))
        return "nan";
    if (!sample_is_integer64(type) || clamped || nodata.value != rint(nodata.value))
        snprintf(number, NUMBER_TEXT_BYTES, "%.17g", nodata.value);
    else if (type == SAMPLE_U64)
        snprintf(number, NUMBER_TEXT_BYTES, "%" PRIu64, bits);
    else
        snprintf(number, NUMBER_TEXT_BYTES, "%" PRId64, (int64_t)bits);
    return number;
}

// Text is built in an array that grows by doubling, and is then copied once.
size_t description_bytes(const Metadata *metadata, Shape shape) {
    size_t pieces =
        (metadata->bands ? shape.channels * FACT_COUNT : 0) +
        (metadata->georeference ? metadata->georeference->point_count + RPC_FIELDS : 0) +
        (metadata->items ? metadata->items->count : 0);
    return 3 * (pieces * MARKUP_BYTES + (metadata->items ? metadata->items->text_bytes : 0));
}
