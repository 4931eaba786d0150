#include "codec/tiff/leica.h"

#include "codec/tiff/description.h"

typedef struct {
    Survey *survey;
    size_t glass_width, glass_height;
    bool shows_glass;             // The current image covers the whole glass.
    ARRAY_OF(size_t) directories; // These are the levels of the current image.
    Report *report;
} Collection;

static void start_element(void *context, const char *name, const char **attributes) {
    Collection *collection = context;
    Survey *survey = collection->survey;
    size_t width = whole_attribute(attributes, "sizeX", 0),
           height = whole_attribute(attributes, "sizeY", 0),
           index = whole_attribute(attributes, "ifd", SIZE_MAX);
    if (is_element(name, "collection")) {
        collection->glass_width = width;
        collection->glass_height = height;
    } else if (is_element(name, "view")) {
        collection->shows_glass =
            width == collection->glass_width && height == collection->glass_height;
    } else if (index >= survey->chain_count || survey->outlines[index].part == PART_UNREADABLE) {
        return;
    } else if (is_element(name, "supplementalImage")) {
        survey->outlines[index].part = PART_LABEL;
    } else if (is_element(name, "dimension") &&
               ARRAY_APPEND(collection->directories, index, collection->report) &&
               whole_attribute(attributes, "r", 0) > 0) {
        survey->outlines[index].part = PART_OVERVIEW;
    }
}

static void end_element(void *context, const char *name) {
    Collection *collection = context;
    if (!is_element(name, "image"))
        return;
    for (size_t i = 0; collection->shows_glass && i < collection->directories.count; i++)
        collection->survey->outlines[collection->directories.items[i]].part = PART_LABEL;
    collection->directories.count = 0;
    collection->shows_glass = false;
}

bool tiff_mark_leica_parts(Survey *survey, Report *report) {
    Bytes text = survey->outlines[0].description;
    if (!description_has_root(text, "scn"))
        return true;
    Collection collection = {.survey = survey, .report = report};
    XmlReader reader = {
        .start = start_element, .end = end_element, .context = &collection, .report = report};
    bool is_parsed = parse_description(&reader, text, "Leica");
    free(collection.directories.items);
    return is_parsed;
}
