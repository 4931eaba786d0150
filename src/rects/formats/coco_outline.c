#include "rects/formats/coco_outline.h"

#include "rects/formats/json_stream.h"

// How many brackets and braces are open inside each of these.
enum {
    TOP_DEPTH = 1,
    LIST_DEPTH,
    RECORD_DEPTH,
};

typedef struct {
    JsonStream stream;
    CocoOutline *outline;
    size_t depth;
    // `named` is the list that the latest top-level key names, and `list` is the one that is open.
    CocoList *named, *list;
    CocoRecord record;
    bool at_id, at_image_id;
} Outliner;

static int on_key(void *context, const unsigned char *text, size_t length) {
    static const char *const names[] = {"images", "annotations", "categories"};
    Outliner *outliner = context;
    Span key = {(const char *)text, length};
    if (outliner->depth == TOP_DEPTH) {
        outliner->named = NULL;
        for (size_t i = 0; i < COCO_LIST_COUNT; i++)
            if (span_is(key, names[i]))
                outliner->named = &outliner->outline->lists[i];
    }
    outliner->at_id = span_is(key, "id");
    outliner->at_image_id = span_is(key, "image_id");
    return 1;
}

static int take_value(Outliner *outliner, Span text, bool is_string) {
    Report *report = outliner->stream.reader->report;
    CocoList *lists = outliner->outline->lists;
    if (!outliner->list || outliner->depth != RECORD_DEPTH)
        return 1;
    if (outliner->at_id) {
        outliner->record.id = add_key(&outliner->list->ids, trimmed(text), report);
        outliner->record.has_string_id = is_string;
    } else if (outliner->at_image_id && outliner->list == &lists[COCO_ANNOTATIONS]) {
        outliner->record.image = add_key(&lists[COCO_IMAGES].ids, trimmed(text), report);
    }
    return !failed(report);
}

static int on_number(void *context, const char *text, size_t length) {
    return take_value(context, (Span){text, length}, false);
}

static int on_string(void *context, const unsigned char *text, size_t length) {
    return take_value(context, (Span){(const char *)text, length}, true);
}

// If a key is repeated, the last one counts, as it does in Python.
static int on_array_start(void *context) {
    Outliner *outliner = context;
    if (++outliner->depth == LIST_DEPTH && outliner->named) {
        outliner->list = outliner->named;
        outliner->list->start = json_stream_offset(&outliner->stream) + 1;
        outliner->list->records.count = 0;
    }
    return 1;
}

static int on_array_end(void *context) {
    Outliner *outliner = context;
    if (outliner->depth-- == LIST_DEPTH && outliner->list) {
        outliner->list->end = json_stream_offset(&outliner->stream);
        outliner->list = NULL;
    }
    return 1;
}

static int on_object_start(void *context) {
    Outliner *outliner = context;
    if (++outliner->depth == RECORD_DEPTH)
        outliner->record = (CocoRecord){
            .start = json_stream_offset(&outliner->stream), .id = NO_NAME, .image = NO_NAME};
    return 1;
}

static int on_object_end(void *context) {
    Outliner *outliner = context;
    outliner->outline->end = json_stream_offset(&outliner->stream);
    if (outliner->depth-- != RECORD_DEPTH || !outliner->list)
        return 1;
    outliner->record.end = outliner->outline->end + 1;
    return ARRAY_APPEND(outliner->list->records, outliner->record, outliner->stream.reader->report);
}

bool coco_outline_open(CocoOutline *outline, const char *path, Report *report) {
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object_start,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_array_start,
        .yajl_end_array = on_array_end,
    };
    Reader reader = {.report = report};
    Outliner outliner = {.stream.reader = &reader, .outline = outline};
    if (text_file_open(&reader.file, path, report) && text_file_read_rest(&reader.file, report)) {
        // The whole text is one piece. No other follows it, so it stays in the buffer.
        size_t length = reader.file.text.length;
        json_stream_parse(&outliner.stream, &callbacks, &outliner);
        outline->text = (Span){reader.file.buffer.items, length};
    }
    outline->file = reader.file;
    if (!outline->lists[COCO_IMAGES].end || !outline->lists[COCO_ANNOTATIONS].end)
        fail_at(report, path, 0, "it has changed since it was read, so it was left as it is");
    return !failed(report);
}

void coco_outline_close(CocoOutline *outline) {
    text_file_close(&outline->file);
    for (size_t i = 0; i < COCO_LIST_COUNT; i++) {
        free(outline->lists[i].records.items);
        names_release(&outline->lists[i].ids);
    }
    *outline = (CocoOutline){0};
}
