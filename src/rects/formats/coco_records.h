// Parses the objects in one of COCO's sections. This depends on nothing else in the file, so a long
// list is parsed on several threads, a stretch on each.
#pragma once

#include "exec/thread_pool.h"
#include "rects/box_list.h"
#include "rects/formats/coco_figures.h"
#include "rects/formats/coco_text.h"

// An image, an annotation or a category. The spans hold values as the file spells them, and are
// empty for a member that the record lacks.
typedef struct {
    Span text, id, image_id, category_id;
    Span name;           // the file name, or a category's name
    bool has_other_name; // The name's key is not "file_name".
    // An annotation's box has no entry or class yet, and its figure is among those of its stretch.
    bool has_box;
    Box box;
    double width, height; // those of an image or of an annotation's mask, or 0
    // The first flaw is a value that should have been a number, or else a whole "bbox".
    Span flaw;
    const char *flaw_key;
} CocoRecord;

typedef struct {
    CocoSection section;
    bool is_keyed; // The section is an object of records by id, not a list.
    bool reads_shapes;
    JsonCursor json;
    const char *start, *stop; // The stretch ends before the first record at or after `stop`.
    bool is_last;             // The section has ended, or the stretch has failed.
    ARRAY_OF(CocoRecord) records;
    CocoFigures shapes;
    Report report; // A failure lies where `json` has stopped.
} CocoStretch;

typedef struct {
    size_t threads;
    bool reads_shapes;
    // This is given each stretch in the file's order, and returns false to give up.
    bool (*take)(void *context, const CocoStretch *stretch);
    void *context;
} CocoRecordTaker;

// Takes the list or object that json_peek has found.
void take_coco_section(JsonCursor *json, CocoSection section, const CocoRecordTaker *taker,
                       Report *report);
