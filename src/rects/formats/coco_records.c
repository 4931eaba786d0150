#include "rects/formats/coco_records.h"

#include <math.h>

#include "rects/formats/number.h"

enum {
    STRETCH_BYTES = 512 << 10,
    MAX_STRETCHES = 32,
};

// What is gathered about an annotation before its box can be made.
typedef struct {
    double bbox[4], score, degrees, track;
    size_t bbox_count;
    bool bbox_has_null, has_score, is_crowd, is_difficult;
    Span segmentation, keypoints; // These are set if the shapes were passed over.
    Span corners;                 // Ultralytics gives an oriented box as these, and no "bbox".
} Annotation;

static void note_flaw(CocoRecord *record, Span value, const char *key) {
    if (!record->flaw.length)
        record->flaw = value, record->flaw_key = key;
}

// Returns false if the member holds no number. That is a flaw if it holds some other text.
static bool take_optional_number(JsonCursor *json, CocoRecord *record, const char *key,
                                 double *number) {
    json_peek(json);
    const char *start = json->at;
    if (json_take_number(json, number))
        return true;
    Span value = span_between(start, json->at);
    if (json_is_text(value) && trimmed(json_unquoted(value)).length)
        note_flaw(record, value, key);
    return false;
}

static bool is_true(Span value) {
    return is_set_flag(json_unquoted(value));
}

// JavaScript and pandas write NaN as null. NumPy may wrap the four numbers in a further list.
static void take_bbox_items(JsonCursor *json, CocoRecord *record, Annotation *annotation) {
    FOR_JSON_ITEMS (json) {
        char first = json_peek(json);
        const char *start = json->at;
        if (first == '[')
            take_bbox_items(json, record, annotation);
        else if (json_take_number(json, &annotation->bbox[annotation->bbox_count++ % 4]))
            continue;
        else if (first == 'n')
            annotation->bbox_has_null = true;
        else
            note_flaw(record, span_between(start, json->at), first == '"' ? "bbox" : NULL);
    }
}

static void take_bbox(JsonCursor *json, CocoRecord *record, Annotation *annotation) {
    char first = json_peek(json);
    const char *start = json->at;
    annotation->bbox_count = 0;
    if (first == '[')
        take_bbox_items(json, record, annotation);
    else
        json_take_value(json);
    if (first == '[' ? annotation->bbox_count && annotation->bbox_count != 4 : first != 'n')
        note_flaw(record, span_between(start, json->at), NULL);
}

// CVAT keeps these among an annotation's attributes.
static void take_attributes(JsonCursor *json, Annotation *annotation) {
    FOR_JSON_MEMBERS (json) {
        Span key = json_take_key(json), value = json_take_value(json);
        double number;
        if (span_is(key, "rotation") && json_number_of(value, &number))
            annotation->degrees = number;
        else if (span_is(key, "track_id") && json_number_of(value, &number))
            annotation->track = number;
        else if (span_is(key, "difficult"))
            annotation->is_difficult = is_true(value);
    }
}

// This and the next two return false, and take nothing, if they do not know the key.
static bool take_annotation_member(CocoStretch *stretch, Span key, CocoRecord *record,
                                   Annotation *annotation) {
    JsonCursor *json = &stretch->json;
    if (span_is(key, "image_id"))
        record->image_id = json_take_value(json);
    else if (span_is(key, "category_id"))
        record->category_id = json_take_value(json);
    else if (span_is(key, "bbox"))
        take_bbox(json, record, annotation);
    else if (span_is(key, "score"))
        annotation->has_score = take_optional_number(json, record, "score", &annotation->score);
    else if (span_is(key, "iscrowd"))
        annotation->is_crowd = is_true(json_take_value(json));
    else if (span_is(key, "difficult"))
        annotation->is_difficult = is_true(json_take_value(json));
    else if (span_is(key, "track_id"))
        json_take_number(json, &annotation->track);
    else if (span_is(key, "attributes") && json_peek(json) == '{')
        take_attributes(json, annotation);
    else if (span_is(key, "segmentation") && stretch->reads_shapes)
        take_segmentation(&stretch->shapes, json);
    else if (span_is(key, "keypoints") && stretch->reads_shapes)
        take_keypoints(&stretch->shapes, json);
    else if (span_is(key, "segmentation"))
        annotation->segmentation = json_take_value(json);
    else if (span_is(key, "keypoints"))
        annotation->keypoints = json_take_value(json);
    else if (span_is(key, "poly"))
        annotation->corners = json_take_value(json);
    else
        return false;
    return true;
}

static bool take_size(JsonCursor *json, Span key, CocoRecord *record) {
    if (span_is(key, "width"))
        take_optional_number(json, record, "width", &record->width);
    else if (span_is(key, "height"))
        take_optional_number(json, record, "height", &record->height);
    else
        return false;
    return true;
}

static bool take_name(CocoStretch *stretch, Span key, CocoRecord *record) {
    bool is_main =
        stretch->section == COCO_CATEGORIES ? span_is(key, "name") : span_is(key, "file_name");
    if (!is_main && (stretch->section == COCO_CATEGORIES || record->name.length ||
                     !(is_other_file_name_key(key) || span_is(key, "coco_url"))))
        return false;
    Span value = json_take_value(&stretch->json);
    if (json_is_text(value) && trimmed(json_unquoted(value)).length)
        record->name = value, record->has_other_name = !is_main;
    return true;
}

// Reads shapes that were passed over, for an annotation whose box depends on them.
static void read_late_shapes(CocoFigures *shapes, const Annotation *annotation) {
    JsonCursor json = json_cursor(annotation->segmentation);
    if (annotation->segmentation.length)
        take_segmentation(shapes, &json);
    shapes->is_unsound |= json.fault != NULL;
    json = json_cursor(annotation->keypoints);
    if (annotation->keypoints.length)
        take_keypoints(shapes, &json);
    shapes->is_unsound |= json.fault != NULL;
}

static void read_corners(CocoFigures *shapes, Span corners) {
    Figures *figures = &shapes->figures;
    size_t part = figures->parts.count;
    JsonCursor json = json_cursor(corners);
    take_segmentation(shapes, &json);
    shapes->is_unsound |= json.fault != NULL;
    if (part + 1 == figures->parts.count && figures->parts.items[part].kind == PART_POLYGON)
        figures->parts.items[part].is_oriented_box = figures->parts.items[part].count == 4;
}

// The box of an annotation without a "bbox" is that of its shape. An annotation that has a shape
// and a rotation is an ellipse or a mask of CVAT's, whose "bbox" is not turned.
static void make_box(CocoStretch *stretch, CocoRecord *record, const Annotation *annotation,
                     size_t first_part) {
    CocoFigures *shapes = &stretch->shapes;
    const double *bbox = annotation->bbox;
    double edges[4] = {0};
    Box box = box_from_size(bbox[0], bbox[1], bbox[2], bbox[3]);
    bool has_bbox = annotation->bbox_count,
         is_turned = annotation->degrees != 0 && fmod(annotation->degrees, 360) != 0 && !box.fault;
    if (!has_bbox || is_turned)
        read_late_shapes(shapes, annotation);
    if (!has_bbox && annotation->corners.length && shapes->figures.parts.count == first_part)
        read_corners(shapes, annotation->corners);
    is_turned &= has_bbox && shapes->figures.parts.count == first_part;
    if (is_turned)
        add_turned_box(shapes, bbox, annotation->degrees, edges);
    uint32_t figure = end_figure(&shapes->figures);
    record->has_box = has_bbox || figure_bounds(&shapes->figures, figure, edges);
    if (record->has_box && (!has_bbox || is_turned))
        box = box_from_edges(edges[0], edges[1], edges[2], edges[3]);
    if (stretch->reads_shapes)
        box.figure = figure;
    else
        shapes->figures.parts.count = shapes->figures.points.count = 0;
    // A result whose mask is empty is still a prediction.
    box.has_empty_mask = shapes->width > 0 && figure == NO_FIGURE;
    record->has_box |= box.has_empty_mask && annotation->has_score;
    if (annotation->has_score)
        box_set_score(&box, annotation->score);
    if (record->flaw.length || annotation->bbox_has_null || shapes->is_unsound)
        box.fault = record->flaw.length         ? BOX_MALFORMED
                    : annotation->bbox_has_null ? BOX_INCOMPLETE
                                                : BOX_UNSOUND_SHAPE;
    if (annotation->track >= 0 && annotation->track < NO_TRACK)
        box.track = (uint32_t)annotation->track;
    box.is_crowd = annotation->is_crowd;
    box.is_difficult = annotation->is_difficult;
    record->has_box |= box.fault != BOX_SOUND;
    record->box = box;
    record->width = shapes->width, record->height = shapes->height;
    shapes->vertices = 0, shapes->width = shapes->height = 0, shapes->is_unsound = false;
}

static void take_record(CocoStretch *stretch) {
    JsonCursor *json = &stretch->json;
    CocoRecord record = {.text.start = json->at};
    Annotation annotation = {.track = NAN};
    size_t first_part = stretch->shapes.figures.parts.count;
    FOR_JSON_MEMBERS (json) {
        Span key = json_take_key(json);
        if (span_is(key, "id"))
            record.id = json_take_value(json);
        else if (!(stretch->section == COCO_ANNOTATIONS
                       ? take_annotation_member(stretch, key, &record, &annotation)
                       : stretch->section == COCO_IMAGES && take_size(json, key, &record)) &&
                 !take_name(stretch, key, &record))
            json_take_value(json);
    }
    record.text = span_between(record.text.start, json->at);
    if (stretch->section == COCO_ANNOTATIONS)
        make_box(stretch, &record, &annotation, first_part);
    if (!json->fault)
        (void)ARRAY_APPEND(stretch->records, record, &stretch->report);
}

// Results may come as a list for each image.
static void take_item(CocoStretch *stretch) {
    JsonCursor *json = &stretch->json;
    bool are_annotations = stretch->section == COCO_ANNOTATIONS;
    if (json_peek(json) == '{')
        take_record(stretch);
    else if (json_peek(json) == '[' && stretch->is_keyed && are_annotations)
        fail(&stretch->report, "one of the annotations is a list; write each as an object");
    else if (json_peek(json) == '[')
        FOR_JSON_ITEMS (json)
            take_item(stretch);
    else if (json_is_text(json_take_value(json)) && (!stretch->is_keyed || are_annotations))
        fail(&stretch->report, "one of the %s is a bare value; write each as an object",
             coco_section_names[stretch->section]);
    if (failed(&stretch->report))
        json_stop(json, "");
}

static void parse_stretch(void *stretches, size_t index, size_t worker) {
    (void)worker;
    CocoStretch *stretch = (CocoStretch *)stretches + index;
    JsonCursor *json = &stretch->json;
    do {
        if (stretch->is_keyed)
            json_take_key(json);
        take_item(stretch);
        stretch->is_last = !json_leave_or_go_on(json, stretch->is_keyed ? '}' : ']');
    } while (!stretch->is_last && (!json_peek(json) || json->at < stretch->stop));
}

static bool follows_object(const char *at, const char *start) {
    Span before = trimmed(span_between(start, at));
    if (!before.length || span_end(before)[-1] != ',')
        return false;
    before = trimmed((Span){before.start, before.length - 1});
    return before.length && span_end(before)[-1] == '}';
}

// Guesses where a record starts, by looking for `opening` after an object and a comma. The place
// may really lie inside a record or a string. Returns NULL if there is none nearby.
static const char *guess_record(const char *from, const char *end, Span opening) {
    end = from + min_size((size_t)(end - from), STRETCH_BYTES);
    for (const char *at = from;
         (at = memmem(at, (size_t)(end - at), opening.start, opening.length)); at++)
        if (follows_object(at, from))
            return at;
    return NULL;
}

// Returns a record's text up to the end of its first key, which the next ones are likely to share.
static Span opening_of_record(JsonCursor json) {
    const char *start = json.at;
    if (json_peek(&json) != '{' || !json_enter(&json))
        return span_of("");
    json_take_key(&json);
    return json.fault ? span_of("") : span_between(start, json.at);
}

// Cuts the text after the cursor into at most `max_count` stretches, and returns their number.
static size_t plan_stretches(CocoStretch *stretches, size_t max_count, JsonCursor json) {
    json_peek(&json);
    Span opening = opening_of_record(json);
    size_t count = 0;
    for (const char *next = json.at; next && count < max_count; count++) {
        CocoStretch *stretch = &stretches[count];
        stretch->start = json.at = next;
        stretch->json = json;
        stretch->stop = next + min_size((size_t)(json.end - next), STRETCH_BYTES);
        next = opening.length ? guess_record(stretch->stop, json.end, opening) : NULL;
        stretch->stop = next ? next : stretch->stop;
        stretch->records.count = 0;
        stretch->shapes.figures.parts.count = stretch->shapes.figures.points.count = 0;
        stretch->report.failure = FAILURE_NONE;
        stretch->report.blames_system = false;
    }
    return count;
}

// A stretch counts only if the one before it ended just where it starts, which proves the guess.
// Returns whether the section goes on.
static bool take_stretches(const CocoStretch *stretches, size_t count, JsonCursor *json,
                           const CocoRecordTaker *taker) {
    for (size_t i = 0; i < count && (i == 0 || stretches[i].start == json->at); i++) {
        *json = stretches[i].json;
        if (!taker->take(taker->context, &stretches[i]))
            return json_stop(json, "");
        if (stretches[i].is_last)
            return false;
    }
    return true;
}

void take_coco_section(JsonCursor *json, CocoSection section, const CocoRecordTaker *taker,
                       Report *report) {
    bool is_keyed = json_peek(json) == '{';
    size_t max_count = min_size(min_size(is_keyed ? 1 : max_size(taker->threads, 1), MAX_STRETCHES),
                                (size_t)(json->end - json->at) / STRETCH_BYTES + 1);
    CocoStretch *stretches = array_of_zeros(max_count, sizeof *stretches, report);
    if (!stretches) {
        json_stop(json, "");
        return;
    }
    for (CocoStretch *stretch = stretches; stretch < stretches + max_count; stretch++) {
        stretch->section = section;
        stretch->is_keyed = is_keyed;
        stretch->reads_shapes = taker->reads_shapes;
        stretch->shapes.report = &stretch->report;
    }
    // Without a pool, the calling thread does all of the work.
    ThreadPool *pool = max_count > 1 ? thread_pool_create(max_count) : NULL;
    for (bool goes_on = json_enter(json); goes_on;) {
        const char *start = json->at;
        size_t count = plan_stretches(stretches, max_count, *json);
        thread_pool_run(pool, count, parse_stretch, stretches);
        goes_on = take_stretches(stretches, count, json, taker);
        mapping_give_back((Bytes){(const uint8_t *)start, (size_t)(json->at - start)});
    }
    thread_pool_destroy(pool);
    for (size_t i = 0; i < max_count; i++) {
        free(stretches[i].records.items);
        coco_figures_release(&stretches[i].shapes);
    }
    free(stretches);
}
