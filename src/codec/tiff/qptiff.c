// In Akoya's QPTIFF, each directory of full resolution is a channel, and has XML of its own.
#include "codec/tiff/description.h"
#include "codec/tiff/parts.h"
#include "codec/tiff/stack.h"

typedef struct {
    XmlReader reader;
    bool is_in_name;
    size_t length;
    char text[MAX_CHANNEL_NAME_BYTES + 1];
} NameReader;

static void start_element(void *context, const char *element, const char **attributes) {
    (void)attributes;
    NameReader *name = context;
    name->is_in_name = name->reader.depth == 2 && is_element(element, "Name");
}

static void end_element(void *context, const char *element) {
    (void)element;
    ((NameReader *)context)->is_in_name = false;
}

static void add_text(void *context, const char *text, size_t length) {
    NameReader *name = context;
    length = name->is_in_name ? min_size(length, sizeof name->text - name->length) : 0;
    memcpy(name->text + name->length, text, length);
    name->length += length;
}

static const char *read_name(Source *source, Bytes description, Report *report) {
    NameReader name = {.reader = {.start = start_element,
                                  .end = end_element,
                                  .text = add_text,
                                  .context = &name,
                                  .report = report}};
    return parse_description(&name.reader, description, "QPTIFF")
               ? keep_channel_name(source, name.text, name.length, report)
               : NULL;
}

bool tiff_read_qptiff(Source *source, const Survey *survey, size_t page, Stack *stack,
                      Report *report) {
    const Outline *first = survey->outlines;
    if (!is_from_qptiff(first) || first->samples != 1 || first->part != PART_PAGE)
        return true;
    size_t count = 0, text_bytes = 0;
    for (const Outline *it = first; it < first + survey->count; it++) {
        if (it->part != PART_PAGE)
            continue;
        // Descriptions that share their bytes could make a small file slow to parse.
        text_bytes += it->description.size;
        if (!is_from_qptiff(it) || !has_same_size(it, first) || text_bytes > survey->file.size)
            return true;
        count++;
    }
    stack->page_count = 1;
    if (page > 0 || !check_channel_count(count, report))
        return !failed(report);
    for (size_t i = 0; i < survey->count && !failed(report); i++) {
        if (first[i].part != PART_PAGE)
            continue;
        StackChannel channel = {.index = i,
                                .name = read_name(source, first[i].description, report)};
        if (!ARRAY_APPEND(stack->channels, channel, report))
            return false;
    }
    return !failed(report);
}
