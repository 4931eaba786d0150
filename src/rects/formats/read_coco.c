// COCO annotations and results. Sections and members may come in any order.
#include <math.h>
#include <stdio.h>

#include "rects/formats/coco_figures.h"
#include "rects/formats/labelme.h"
#include "rects/formats/number.h"

typedef enum {
    KEY_IMAGES,
    KEY_CATEGORIES,
    KEY_ANNOTATIONS,
    KEY_BBOX,
    KEY_IMAGE_ID,
    KEY_CATEGORY_ID,
    KEY_SCORE,
    KEY_ID,
    KEY_FILE_NAME,
    KEY_OTHER_FILE_NAME,
    KEY_WIDTH,
    KEY_HEIGHT,
    KEY_NAME,
    KEY_IS_CROWD,
    KEY_SEGMENTATION,
    KEY_KEYPOINTS,
    KEY_SKELETON,
    KEY_OTHER,
} Key;

// This list is indexed by Key. The names from index KEY_OTHER on are further spellings of
// KEY_OTHER_FILE_NAME.
static const char *const key_names[] = {
    "images", "categories", "annotations",  "bbox",      "image_id", "category_id",
    "score",  "id",         "file_name",    "coco_url",  "width",    "height",
    "name",   "iscrowd",    "segmentation", "keypoints", "skeleton", "filename",
    "file",   "image",      "image_path",
};

// One object of a section, as far as it has been read.
typedef struct {
    size_t line;
    uint32_t entry, class_number, title, keypoint_names, bones;
    double bbox[4], score, width, height;
    size_t bbox_count;
    bool bbox_has_null, has_score, is_crowd;
    char id[48];
    // This is the line of the first flaw. Its message is put off until the object ends, when its
    // image and id are known.
    size_t flaw_line;
} Record;

typedef struct {
    JsonStream stream;
    Reader *reader;
    size_t depth;
    Key section;         // KEY_OTHER outside any section
    size_t record_depth; // the depth inside an object of the section
    Key key;             // the latest key at the top level or in a record
    bool in_record;
    Record record;
    CocoFigures figures;
    LabelMe labelme;
    char flaw[256];
    bool is_keyed; // the section is an object of records by id, not a list
    bool has_section, has_images, has_annotations;
    bool is_irregular; // a record lies outside the usual plain lists, or has no image's id
    size_t annotations, annotations_without_box, first_line_without_image;
} Coco;

static bool in_member(const Coco *coco, Key section, Key key) {
    return coco->key == key && coco->in_record && coco->section == section &&
           coco->reader->options->reads_shapes;
}

static bool in_words(const Coco *coco) {
    return in_member(coco, KEY_CATEGORIES, KEY_KEYPOINTS) ||
           in_member(coco, KEY_CATEGORIES, KEY_SKELETON);
}

static int on_key(void *context, const unsigned char *text, size_t length) {
    Coco *coco = context;
    Span name = {(const char *)text, length};
    if (coco->section == KEY_OTHER)
        labelme_key(&coco->labelme, coco->depth, name);
    if (coco->depth > coco->record_depth && in_member(coco, KEY_ANNOTATIONS, KEY_SEGMENTATION))
        segmentation_key(&coco->figures, name);
    if (coco->depth != (coco->in_record ? coco->record_depth : 1))
        return 1;
    coco->key = KEY_OTHER;
    for (size_t i = 0; length && i < COUNT_OF(key_names); i++)
        if (key_names[i][0] == name.start[0] && span_is(name, key_names[i])) {
            coco->key = i < KEY_OTHER ? (Key)i : KEY_OTHER_FILE_NAME;
            break;
        }
    return 1;
}

static bool is_first_flaw(Coco *coco) {
    bool is_first = !coco->record.flaw_line;
    if (is_first)
        coco->record.flaw_line = json_stream_line(&coco->stream);
    return is_first;
}

static bool take_number(Coco *coco, Span text, double *value) {
    if ((span_has(text, ',') || !parse_number(text, value)) && is_first_flaw(coco))
        snprintf(coco->flaw, sizeof coco->flaw, "'%.*s' in \"%s\" is not a number; correct it",
                 QUOTED(text), key_names[coco->key]);
    return true;
}

static bool refuse_bbox(Coco *coco) {
    if (is_first_flaw(coco))
        strcpy(coco->flaw, "\"bbox\" is not four numbers; write it as [x, y, width, height]");
    return true;
}

static bool in_bbox(const Coco *coco) {
    return coco->in_record && coco->section == KEY_ANNOTATIONS && coco->key == KEY_BBOX;
}

static void take_member(Coco *coco, Span text) {
    BoxList *list = coco->reader->list;
    Report *report = coco->reader->report;
    Record *record = &coco->record;
    Key key = coco->key;
    if (coco->section != KEY_CATEGORIES &&
        (key == KEY_FILE_NAME || (key == KEY_OTHER_FILE_NAME && record->title == NO_NAME))) {
        record->title = text.length ? names_add(&list->titles, text, report) : NO_NAME;
    } else if (coco->section == KEY_ANNOTATIONS) {
        if (key == KEY_IMAGE_ID)
            record->entry = box_list_entry(list, text, report);
        else if (key == KEY_ID)
            *(char *)mempcpy(record->id, text.start, min_size(text.length, sizeof record->id - 1)) =
                '\0';
        else if (key == KEY_CATEGORY_ID)
            record->class_number = box_list_class(list, text, report);
        else if (key == KEY_IS_CROWD)
            record->is_crowd = span_is(text, "1") || span_is(text, "1.0");
        else if (key == KEY_SCORE && text.length)
            record->has_score = take_number(coco, text, &record->score);
    } else if (coco->section == KEY_IMAGES) {
        if (key == KEY_ID)
            record->entry = box_list_entry(list, text, report);
        else if ((key == KEY_WIDTH || key == KEY_HEIGHT) && text.length)
            take_number(coco, text, key == KEY_WIDTH ? &record->width : &record->height);
    } else if (key == KEY_ID) {
        record->class_number = box_list_class(list, text, report);
    } else if (key == KEY_NAME && text.length) {
        record->title = names_add(&list->titles, text, report);
    }
}

static bool take_shape_value(Coco *coco, Span text) {
    CocoFigures *figures = &coco->figures;
    if (in_member(coco, KEY_ANNOTATIONS, KEY_SEGMENTATION))
        return segmentation_value(
            figures, text, coco->depth > coco->record_depth + 1 || figures->member == IN_POLYGON);
    if (in_member(coco, KEY_ANNOTATIONS, KEY_KEYPOINTS))
        return keypoints_value(figures, text);
    return !in_words(coco) || words_value(figures, text);
}

// Exporters disagree on which of ids and coordinates are strings, so both kinds come here.
static int on_number(void *context, const char *text, size_t length) {
    Coco *coco = context;
    Record *record = &coco->record;
    if (in_bbox(coco)) {
        if (coco->depth == coco->record_depth || record->bbox_count == 4)
            return refuse_bbox(coco);
        return take_number(coco, trimmed((Span){text, length}),
                           &record->bbox[record->bbox_count++]);
    }
    if (coco->section == KEY_OTHER)
        return labelme_value(&coco->labelme, coco->depth, trimmed((Span){text, length}));
    if (coco->depth > coco->record_depth && coco->reader->options->reads_shapes)
        return take_shape_value(coco, (Span){text, length});
    if (coco->in_record && coco->depth == coco->record_depth && coco->key != KEY_OTHER)
        take_member(coco, trimmed((Span){text, length}));
    else if (!coco->in_record && (!coco->is_keyed || coco->section == KEY_ANNOTATIONS))
        return FAIL_AT_LINE(coco->reader, json_stream_line(&coco->stream),
                            "a bare value among the %s; COCO has an object for each",
                            key_names[coco->section]);
    return !failed(coco->reader->report);
}

static int on_string(void *context, const unsigned char *text, size_t length) {
    return on_number(context, (const char *)text, length);
}

// JavaScript and pandas write NaN as null.
static int on_null(void *context) {
    Coco *coco = context;
    if (!in_bbox(coco) || coco->depth == coco->record_depth)
        return 1;
    coco->record.bbox_has_null = true;
    return on_number(context, "0", 1);
}

static int on_boolean(void *context, int value) {
    Coco *coco = context;
    if (coco->in_record && coco->depth == coco->record_depth && coco->key == KEY_IS_CROWD)
        coco->record.is_crowd = value;
    return 1;
}

static bool descend(Coco *coco) {
    return ++coco->depth <= MAX_NESTING ||
           FAIL_AT_LINE(coco->reader, json_stream_line(&coco->stream),
                        "nested more than %d deep, which no box file is", MAX_NESTING);
}

static void open_section_if_due(Coco *coco, bool is_keyed) {
    bool is_results = coco->depth == 0 && !is_keyed;
    if (!is_results &&
        !(coco->depth == 1 && coco->section == KEY_OTHER && coco->key <= KEY_ANNOTATIONS))
        return;
    coco->section = is_results ? KEY_ANNOTATIONS : coco->key;
    coco->record_depth = coco->depth + 2;
    coco->is_keyed = is_keyed;
    coco->has_section = true;
    coco->is_irregular |= is_keyed;
    coco->has_images |= coco->section == KEY_IMAGES && !is_keyed;
    coco->has_annotations |= coco->section == KEY_ANNOTATIONS;
    if (coco->section == KEY_ANNOTATIONS && coco->reader->options->skips_coco_annotations)
        coco->section = coco->key = KEY_OTHER;
}

static int on_array_start(void *context) {
    Coco *coco = context;
    if (coco->is_keyed && coco->section == KEY_ANNOTATIONS && !coco->in_record)
        return FAIL_AT_LINE(coco->reader, json_stream_line(&coco->stream),
                            "a list among the annotations; COCO has an object for each");
    open_section_if_due(coco, false);
    return descend(coco);
}

static int on_array_end(void *context) {
    Coco *coco = context;
    if (--coco->depth + 2 == coco->record_depth)
        coco->section = KEY_OTHER;
    if (in_member(coco, KEY_ANNOTATIONS, KEY_SEGMENTATION))
        segmentation_list_end(&coco->figures);
    else if (coco->depth == coco->record_depth && in_member(coco, KEY_ANNOTATIONS, KEY_KEYPOINTS))
        keypoints_end(&coco->figures);
    else if (coco->depth == coco->record_depth && in_words(coco))
        *(coco->key == KEY_SKELETON ? &coco->record.bones : &coco->record.keypoint_names) =
            words_end(&coco->figures);
    return !failed(coco->reader->report);
}

static int on_object_start(void *context) {
    Coco *coco = context;
    if (in_bbox(coco))
        refuse_bbox(coco);
    if (coco->section == KEY_OTHER) {
        open_section_if_due(coco, true);
    } else if (!coco->in_record) {
        coco->in_record = true;
        coco->record_depth = coco->depth + 1;
        coco->is_irregular |= coco->depth != 2;
        coco->key = KEY_OTHER;
        coco->record = (Record){.line = json_stream_line(&coco->stream),
                                .entry = NO_NAME,
                                .class_number = NO_NAME,
                                .title = NO_NAME,
                                .keypoint_names = NO_NAME,
                                .bones = NO_NAME};
    }
    return descend(coco);
}

static Span name_annotation(const Coco *coco, char text[80]) {
    if (coco->record.id[0])
        snprintf(text, 80, "annotation %s", coco->record.id);
    else
        snprintf(text, 80, "number %zu of the list", coco->annotations);
    return span_of(text);
}

static bool fail_for_flaw(const Coco *coco) {
    const Record *record = &coco->record;
    if (coco->section != KEY_ANNOTATIONS)
        return FAIL_AT_LINE(coco->reader, record->flaw_line, "%s", coco->flaw);
    char annotation[80];
    return FAIL_AT_LINE(coco->reader, record->flaw_line, "%s (%s, image %s)", coco->flaw,
                        name_annotation(coco, annotation).start,
                        record->entry == NO_NAME
                            ? "not stated"
                            : entry_name(coco->reader->list, record->entry).start);
}

static bool finish_annotation(Coco *coco) {
    Reader *reader = coco->reader;
    Record *record = &coco->record;
    coco->annotations++;
    coco->is_irregular |= record->entry == NO_NAME;
    if (record->bbox_count && record->bbox_count < 4)
        refuse_bbox(coco);
    if (record->flaw_line)
        return fail_for_flaw(coco);
    CocoFigures shapes = coco->figures;
    uint32_t figure = coco_figures_take(&coco->figures);
    double edges[4];
    if (!record->bbox_count && !figure_bounds(&reader->list->figures, figure, edges)) {
        coco->annotations_without_box++;
        return true;
    }
    if (record->entry == NO_NAME) {
        bool has_name = record->title != NO_NAME;
        Span name = has_name ? names_text(&reader->list->titles, record->title) : span_of("");
        record->entry = box_list_entry(reader->list, name, reader->report);
        if (!has_name && !coco->first_line_without_image)
            coco->first_line_without_image = record->line;
    }
    Box box = record->bbox_count ? box_from_size(record->bbox[0], record->bbox[1], record->bbox[2],
                                                 record->bbox[3])
                                 : box_from_edges(edges[0], edges[1], edges[2], edges[3]);
    box.figure = figure;
    if (shapes.is_unsound)
        box.fault = BOX_UNSOUND_SHAPE;
    Entry *entry = record->entry == NO_NAME ? NULL : &reader->list->entries.items[record->entry];
    // A list of results states image sizes only in its masks.
    if (entry && entry->width == 0)
        entry->width = shapes.width, entry->height = shapes.height;
    if (record->bbox_has_null)
        box.fault = BOX_INCOMPLETE;
    if (record->has_score)
        box_set_score(&box, record->score);
    char annotation[80];
    if (box.fault != BOX_SOUND)
        box.track =
            names_add(&reader->list->titles, name_annotation(coco, annotation), reader->report);
    box.is_crowd = record->is_crowd;
    box.class_number = record->class_number;
    return box_list_add(reader->list, box, record->entry, record->line, reader->report);
}

static bool finish_image(Coco *coco) {
    Reader *reader = coco->reader;
    const Record *record = &coco->record;
    if (record->flaw_line)
        return fail_for_flaw(coco);
    coco->has_images = true;
    if (record->entry == NO_NAME)
        return FAIL_AT_LINE(reader, record->line, "an image has no \"id\"; add it");
    Entry *entry = &reader->list->entries.items[record->entry];
    if (entry->file_name != NO_NAME && entry->file_name != record->title)
        return FAIL_AT_LINE(reader, record->line, "two images have the id %.*s; renumber one",
                            QUOTED(names_text(&reader->list->entry_keys, record->entry)));
    *entry = (Entry){.file_name = record->title,
                     .is_numbered = record->title == NO_NAME,
                     .width = record->width,
                     .height = record->height};
    return true;
}

static int on_object_end(void *context) {
    Coco *coco = context;
    if (!coco->in_record)
        return (coco->section != KEY_OTHER || labelme_object_end(&coco->labelme, coco->depth)) &&
               on_array_end(context);
    if (coco->depth > coco->record_depth && in_member(coco, KEY_ANNOTATIONS, KEY_SEGMENTATION))
        segmentation_object_end(&coco->figures);
    if (coco->depth-- != coco->record_depth)
        return 1;
    coco->in_record = false;
    if (coco->section == KEY_ANNOTATIONS)
        return finish_annotation(coco);
    if (coco->section == KEY_IMAGES)
        return finish_image(coco);
    if (coco->record.class_number != NO_NAME)
        coco->reader->list->classes.items[coco->record.class_number] =
            (BoxClass){.title = coco->record.title,
                       .keypoint_names = coco->record.keypoint_names,
                       .bones = coco->record.bones};
    return 1;
}

// A list of results has only ids. This takes the names and sizes for them from --coco-images.
static bool name_results(BoxList *list, const BoxList *known, Report *report) {
    for (uint32_t i = 0; i < list->entries.count; i++) {
        Entry *entry = &list->entries.items[i];
        uint32_t found = names_find(&known->entry_keys, names_text(&list->entry_keys, i));
        entry->is_numbered = !known->entries.count;
        if (found == NO_NAME)
            continue;
        const Entry *stated = &known->entries.items[found];
        *entry = (Entry){.file_name = names_add(&list->titles, entry_name(known, found), report),
                         .is_numbered = stated->is_numbered,
                         .width = stated->width,
                         .height = stated->height};
    }
    for (uint32_t i = 0; i < list->classes.count; i++) {
        uint32_t found = names_find(&known->class_keys, names_text(&list->class_keys, i));
        if (found == NO_NAME)
            continue;
        const BoxClass *stated = &known->classes.items[found];
        BoxClass *own = &list->classes.items[i];
        own->title = names_add(&list->titles, class_name(known, found), report);
        own->keypoint_names = copy_title(&list->titles, known, stated->keypoint_names, report);
        own->bones = copy_title(&list->titles, known, stated->bones, report);
    }
    return !failed(report);
}

bool read_coco(Reader *reader) {
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object_start,
        .yajl_map_key = on_key,
        .yajl_end_map = on_object_end,
        .yajl_start_array = on_array_start,
        .yajl_end_array = on_array_end,
    };
    Coco coco = {.stream.reader = reader, .reader = reader, .section = KEY_OTHER, .key = KEY_OTHER};
    reader->list->is_coco = true;
    coco.figures.stream = coco.labelme.stream = &coco.stream;
    bool is_parsed = json_stream_parse(&coco.stream, &callbacks, &coco);
    coco_figures_release(&coco.figures);
    labelme_release(&coco.labelme);
    if (!is_parsed)
        return false;
    if (!coco.has_section &&
        (coco.labelme.box_count || (coco.labelme.has_shapes && coco.labelme.image_name)))
        return labelme_finish(&coco.labelme);
    if (coco.labelme.box_count)
        return FAIL_AT_LINE(reader, 0,
                            "this JSON has both LabelMe's \"shapes\" and COCO's lists; remove one");
    if (!coco.has_section)
        return FAIL_AT_LINE(
            reader, 0,
            "this JSON is not COCO or LabelMe; COCO needs \"images\" and \"annotations\", or to "
            "be a list of results with \"image_id\" and \"bbox\"");
    // A box without an image would apply to every image, which makes sense only if the list names
    // no images at all.
    if (coco.first_line_without_image && named_entries(reader->list))
        return FAIL_AT_LINE(reader, coco.first_line_without_image,
                            "an annotation has no \"image_id\"; add it");
    if (!coco.has_annotations && !reader->options->skips_coco_annotations)
        add_warning(reader->report,
                    "%s has no list of \"annotations\" at its top level, so no boxes were read",
                    reader->file.name);
    if (coco.annotations && coco.annotations_without_box == coco.annotations)
        return FAIL_AT_LINE(reader, 0, "no annotation has a \"bbox\"; export COCO for detection");
    if (coco.annotations_without_box)
        add_warning(reader->report, "%s: %zu of %zu annotations have no \"bbox\"",
                    reader->file.name, coco.annotations_without_box, coco.annotations);
    reader->list->has_coco_lists = coco.has_images && coco.has_annotations && !coco.is_irregular;
    return coco.has_images ||
           name_results(reader->list, &reader->options->coco_images, reader->report);
}
