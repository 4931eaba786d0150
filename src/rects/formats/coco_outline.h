// Where the records of a COCO annotations file lie in its text, and which ids they have.
#pragma once

#include "rects/formats/text_file.h"
#include "rects/names.h"

typedef enum {
    COCO_IMAGES,
    COCO_ANNOTATIONS,
    COCO_CATEGORIES,
    COCO_LIST_COUNT,
} CocoListKind;

typedef struct {
    size_t start, end; // offsets into the text, with the braces
    uint32_t id;       // among its list's `ids`; NO_NAME for none
    uint32_t image;    // of an annotation, among the `ids` of images; else NO_NAME
    bool has_string_id;
} CocoRecord;

typedef struct {
    size_t start, end; // offsets into the text, without the brackets; 0 if there is no such list
    ARRAY_OF(CocoRecord) records;
    Names ids; // those of images include the ids that only annotations name
} CocoList;

// Zero is closed.
typedef struct {
    TextFile file;
    Span text;  // all of the file
    size_t end; // the offset of its last brace
    CocoList lists[COCO_LIST_COUNT];
} CocoOutline;

// Close it even if this fails.
bool coco_outline_open(CocoOutline *outline, const char *path, Report *report);
void coco_outline_close(CocoOutline *outline);
