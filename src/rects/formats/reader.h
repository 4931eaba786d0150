// What the readers of the box formats share.
#pragma once

#include "rects/formats/options.h"
#include "rects/formats/text_file.h"

typedef struct {
    TextFile file;
    const BoxOptions *options;
    BoxList *list;
    Report *report;
} Reader;

#define FAIL_AT_LINE(reader, line, ...)                                                            \
    fail_at((reader)->report, (reader)->file.name, line, __VA_ARGS__)

#define LARGE_SHAPE_MESSAGE "a shape has more than %d %s; simplify it"

static inline bool refuse_large_shape(Reader *reader, size_t line, int limit, const char *things) {
    return FAIL_AT_LINE(reader, line, LARGE_SHAPE_MESSAGE, limit, things);
}

// These two expect the file's first piece to be loaded, and read the rest themselves.
bool read_coco(Reader *reader); // It also reads the other JSON formats.
bool read_xml(Reader *reader);

// These two expect the whole text to be loaded. If there is no header, read_csv returns false and
// reports nothing.
bool read_csv(Reader *reader);
bool read_bare_rows(Reader *reader);
