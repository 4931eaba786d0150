// GDAL describes an image and its bands by named items, in a TIFF tag or in a sidecar. A few of
// them fill a Band, and the others are passed on as they are.
#pragma once

#include "base/array.h"
#include "codec/codec.h"

enum {
    MAX_GDAL_XML_BYTES = 16 << 20,
    MAX_GDAL_ITEMS = 1 << 16,
    NUMBER_TEXT_BYTES = 32,
};

#define WHOLE_IMAGE (SIZE_MAX - 1)

typedef struct {
    size_t band;        // This is an index of the input's bands, or WHOLE_IMAGE.
    const char *domain; // It is NULL for the default domain.
    const char *name, *value;
    // The value is a whole XML element of that name, such as a table of classes. Only a sidecar can
    // hold it.
    bool is_element;
} GdalItem;

struct GdalItems {
    const GdalItem *items; // If two have the same name, the later one counts.
    size_t count, text_bytes;
    bool has_unread; // The sidecar holds something more, which no result gets.
};

typedef enum {
    FACT_OFFSET,
    FACT_SCALE,
    FACT_UNIT,
    FACT_NAME,
    FACT_ROLE,
    FACT_COUNT,
} BandFact;

// This gathers what one document says. It starts zeroed, apart from its first two members.
typedef struct {
    Source *source;
    Report *report;
    ARRAY_OF(GdalItem) items;
    size_t text_bytes;
    bool has_unread, has_too_many;
} ItemReader;

// Returns false if the source has no such band, or shows colours in the place of its indices.
bool describes_band(const Source *source, size_t band);
// Returns a copy that lives as long as the source, or NULL if the text is NULL or empty.
const char *keep_item_text(ItemReader *reader, const char *text);
// Copies the item, unless it only tells how the input was stored.
void add_item(ItemReader *reader, GdalItem item);
// Returns false if the fact is a number, and the text is not.
bool add_band_fact(ItemReader *reader, size_t band, BandFact fact, const char *text);
// Gives the source the items, and the roles that the facts call for. It frees the reader.
void item_reader_finish(ItemReader *reader);

// Returns the first item at or after `*next` that still holds for this band of a result, or for
// the WHOLE_IMAGE, and moves `*next` past it. Returns NULL if there is no more.
const GdalItem *next_item(const Metadata *metadata, size_t band, size_t *next);
// Returns the text of a fact, or NULL if there is nothing to say. A role is left out if it is the
// one that the file's own `stored` roles give the band.
const char *band_fact_text(const Metadata *metadata, Roles stored, size_t band, BandFact fact,
                           char number[NUMBER_TEXT_BYTES]);
const char *nodata_text(NoData nodata, SampleType type, char number[NUMBER_TEXT_BYTES]);
// Returns a bound on the memory that writing the georeference, the bands and the items takes.
size_t description_bytes(const Metadata *metadata, Shape shape);
