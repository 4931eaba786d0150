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
    uint32_t id;       // an index in its list's `ids`, or NO_NAME
    // For an annotation, this is an index in the `ids` of the images. Otherwise it is NO_NAME.
    uint32_t image;
    bool has_string_id;
} CocoRecord;

typedef struct {
    // These offsets into the text exclude the brackets. They are 0 if there is no such list.
    size_t start, end;
    ARRAY_OF(CocoRecord) records;
    // For images, this also includes the ids that only annotations mention.
    Names ids;
} CocoList;

// A zeroed CocoOutline is closed.
typedef struct {
    TextFile file;
    Span text;  // all of the file
    size_t end; // the offset of its last brace
    CocoList lists[COCO_LIST_COUNT];
} CocoOutline;

// The caller must close the outline even if this fails.
bool coco_outline_open(CocoOutline *outline, const char *path, Report *report);
void coco_outline_close(CocoOutline *outline);
