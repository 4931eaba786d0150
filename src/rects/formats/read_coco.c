// COCO annotations and results. Sections and members may come in any order.
#include <math.h>
#include <stdio.h>

#include "rects/formats/coco_records.h"
#include "rects/formats/geojson.h"
#include "rects/formats/labelme.h"
#include "rects/formats/number.h"
#include "rects/formats/read.h"

enum {
    FILE_BYTES_PER_CACHED_ID = 64,
    MAX_CACHED_IDS = 1 << 21,
};

// Looking up ids is most of what one thread has to do alone, so small numbers skip the hash tables.
// Each member is an index plus one, or 0 if that id has not been met.
typedef struct {
    uint32_t entry, class_number;
} CachedId;

typedef struct {
    JsonFile file;
    Reader *reader;
    CocoText *text;
    LabelMe labelme;
    CachedId *cache;
    size_t cache_size;
    bool has_section, has_annotations;
    size_t annotations, annotations_without_box;
    const char *first_without_image;
} Coco;

static size_t line_of(Coco *coco, Span text) {
    return json_file_line(&coco->file, text.start);
}

static uint32_t add_title(Coco *coco, Span value) {
    Span text = json_file_text(&coco->file, value);
    return text.length ? names_add(&coco->reader->list->titles, text, coco->reader->report)
                       : NO_NAME;
}

// Returns NULL unless the value is a small whole number.
static CachedId *cached_id(const Coco *coco, Span value) {
    size_t id = 0, i = 0;
    for (; i < value.length && is_digit(value.start[i]) && id < coco->cache_size; i++)
        id = 10 * id + (size_t)(value.start[i] - '0');
    return i && i == value.length && id < coco->cache_size ? &coco->cache[id] : NULL;
}

static uint32_t add_entry(Coco *coco, Span value) {
    CachedId none = {0}, *cached = cached_id(coco, value);
    cached = cached ? cached : &none;
    if (!cached->entry)
        cached->entry = 1 + box_list_entry(coco->reader->list, json_file_text(&coco->file, value),
                                           coco->reader->report);
    return cached->entry - 1;
}

static uint32_t add_class(Coco *coco, Span value) {
    CachedId none = {0}, *cached = cached_id(coco, value);
    cached = cached ? cached : &none;
    if (!cached->class_number)
        cached->class_number =
            1 + box_list_class(coco->reader->list, json_file_text(&coco->file, value),
                               coco->reader->report);
    return cached->class_number - 1;
}

static void note_id(size_t *last, Span value) {
    double id;
    if (json_number_of(value, &id) && id > (double)*last && id < 0x1p63)
        *last = (size_t)id + (id >= 0x1p53 ? 1024 : 0); // A double may round so long an id down.
}

static int describe_flaw(const CocoRecord *record, char *text, size_t size) {
    if (!record->flaw_key)
        return snprintf(text, size,
                        "\"bbox\" is not four numbers; write it as [x, y, width, height]");
    return snprintf(text, size, "'%.*s' in \"%s\" is not a number; correct it",
                    QUOTED(json_unquoted(record->flaw)), record->flaw_key);
}

// Returns the index in `titles` of the text that names a bad annotation in its message. Such a box
// holds that index in place of its track.
static uint32_t describe_bad_annotation(Coco *coco, const CocoRecord *record) {
    char text[320];
    size_t length = record->flaw.length ? (size_t)describe_flaw(record, text, sizeof text) : 0;
    if (json_is_text(record->id))
        snprintf(text + length, sizeof text - length, " (annotation %.*s",
                 QUOTED(json_unquoted(record->id)));
    else
        snprintf(text + length, sizeof text - length, " (number %zu of the list",
                 coco->annotations);
    return names_add(&coco->reader->list->titles, span_of(text), coco->reader->report);
}

// A result's own file name outranks its id, which Ultralytics, for one, makes up from the stem. Two
// images may then even have one id.
static uint32_t entry_of_annotation(Coco *coco, const CocoRecord *record) {
    if (!json_is_text(record->image_id))
        return add_entry(coco, record->name);
    uint32_t number = add_entry(coco, record->image_id);
    if (!coco->text->is_results || !record->name.length || record->has_other_name ||
        number == NO_NAME)
        return number;
    Entry *entry = &coco->reader->list->entries.items[number];
    uint32_t name = add_title(coco, record->name);
    entry->file_name = entry->file_name == NO_NAME ? name : entry->file_name;
    return entry->file_name == name ? number : add_entry(coco, record->name);
}

// The stretch's figures start after `earlier_parts` parts of the list.
static void add_annotation(Coco *coco, const CocoRecord *record, size_t earlier_parts) {
    Reader *reader = coco->reader;
    CocoText *text = coco->text;
    bool keeps_text = reader->options->keeps_coco_text,
         names_image = json_is_text(record->image_id) || record->name.length;
    coco->annotations++;
    coco->annotations_without_box += !record->has_box;
    if (!record->has_box && !names_image)
        return;
    uint32_t entry = entry_of_annotation(coco, record);
    Box box = record->box;
    box.class_number = add_class(coco, record->category_id);
    if (failed(reader->report))
        return;
    if (keeps_text) {
        note_id(&text->last_annotation_id, record->id);
        note_id(&text->last_image_id, record->image_id);
    }
    if (!record->has_box) {
        BoxlessAnnotation boxless = {
            .record = record->text, .entry = entry, .class_number = box.class_number};
        (void)(keeps_text && ARRAY_APPEND(text->boxless, boxless, reader->report));
        return;
    }
    if (!names_image && !coco->first_without_image)
        coco->first_without_image = record->text.start;
    // A list of results states image sizes only in its masks.
    Entry *image = &reader->list->entries.items[entry];
    if (record->width > 0 && image->width == 0)
        image->width = record->width, image->height = record->height;
    box.figure += box.figure == NO_FIGURE ? 0 : (uint32_t)earlier_parts;
    if (box.fault != BOX_SOUND)
        box.track = describe_bad_annotation(coco, record);
    if (keeps_text && ARRAY_APPEND(text->annotations, record->text, reader->report))
        box.record = (uint32_t)text->annotations.count;
    size_t line = box.fault ? line_of(coco, record->flaw.length ? record->flaw : record->text) : 0;
    box_list_add(reader->list, box, entry, line, reader->report);
}

static bool add_image(Coco *coco, const CocoRecord *record) {
    Reader *reader = coco->reader;
    char flaw[256];
    if (record->flaw.length && describe_flaw(record, flaw, sizeof flaw))
        return FAIL_AT_LINE(reader, line_of(coco, record->flaw), "%s", flaw);
    coco->text->has_images = true;
    if (!json_is_text(record->id))
        return FAIL_AT_LINE(reader, line_of(coco, record->text), "an image has no \"id\"; add it");
    uint32_t number = add_entry(coco, record->id), name = add_title(coco, record->name);
    if (failed(reader->report))
        return false;
    Entry *entry = &reader->list->entries.items[number];
    if (entry->file_name != NO_NAME && entry->file_name != name)
        return FAIL_AT_LINE(reader, line_of(coco, record->text),
                            "two images have the id %.*s; renumber one",
                            QUOTED(names_text(&reader->list->entry_keys, number)));
    note_id(&coco->text->last_image_id, record->id);
    *entry = (Entry){.file_name = name,
                     .is_numbered = name == NO_NAME,
                     .width = record->width,
                     .height = record->height,
                     .record = reader->options->keeps_coco_text ? record->text : (Span){0}};
    return true;
}

// Appends each string and number in the value as a line, however deeply it lies in lists.
static void take_words(Coco *coco, JsonCursor *json, JsonScratch *words, size_t *count) {
    Report *report = coco->reader->report;
    if (json_peek(json) == '[') {
        FOR_JSON_ITEMS (json)
            take_words(coco, json, words, count);
        return;
    }
    Span value = json_take_value(json), word = json_text_of(value, &coco->file.scratch, report);
    if (!json_is_text(value) || !ARRAY_RESERVE(*words, word.length + 1, report))
        return;
    for (size_t i = 0; i < word.length; i++)
        words->items[words->count++] = (char)(strchr("\n", word.start[i]) ? ' ' : word.start[i]);
    words->items[words->count++] = '\n';
    if (++*count / 2 > MAX_KEYPOINTS) {
        refuse_large_shape(coco->reader, line_of(coco, value), MAX_KEYPOINTS, "keypoints or bones");
        json_stop(json, "");
    }
}

// Returns the index in the list's `titles` of a category's list, or NO_NAME if it has none.
static uint32_t add_words(Coco *coco, const CocoRecord *category, const char *key) {
    Reader *reader = coco->reader;
    JsonCursor json = json_cursor(json_member_of(category->text, key));
    JsonScratch words = {0};
    if (reader->options->reads_shapes && json_peek(&json) == '[')
        take_words(coco, &json, &words, &(size_t){0});
    uint32_t title = words.count ? names_add(&reader->list->titles,
                                             (Span){words.items, words.count}, reader->report)
                                 : NO_NAME;
    free(words.items);
    return title;
}

static void add_category(Coco *coco, const CocoRecord *record) {
    uint32_t number = add_class(coco, record->id);
    if (number == NO_NAME)
        add_warning(coco->reader->report, "%s has a category without an \"id\", which is left out",
                    coco->reader->file.name);
    else
        coco->reader->list->classes.items[number] =
            (BoxClass){.title = add_title(coco, record->name),
                       .keypoint_names = add_words(coco, record, "keypoints"),
                       .bones = add_words(coco, record, "skeleton"),
                       .record = coco->reader->options->keeps_coco_text ? record->text : (Span){0}};
}

static bool take_stretch(void *context, const CocoStretch *stretch) {
    Coco *coco = context;
    Reader *reader = coco->reader;
    size_t earlier_parts = reader->list->figures.parts.count;
    append_figures(&reader->list->figures, &stretch->shapes.figures, reader->report);
    for (size_t i = 0; i < stretch->records.count && !failed(reader->report); i++) {
        if (stretch->section == COCO_ANNOTATIONS)
            add_annotation(coco, &stretch->records.items[i], earlier_parts);
        else if (stretch->section == COCO_IMAGES)
            add_image(coco, &stretch->records.items[i]);
        else
            add_category(coco, &stretch->records.items[i]);
    }
    if (stretch->report.blames_system)
        fail_out_of_memory(reader->report);
    else if (failed(&stretch->report))
        FAIL_AT_LINE(reader, json_file_line(&coco->file, stretch->json.at), "%s",
                     stretch->report.cause);
    return !failed(reader->report);
}

static void take_section(Coco *coco, CocoSection section) {
    const BoxOptions *options = coco->reader->options;
    JsonCursor *json = &coco->file.json;
    coco->has_section = true;
    coco->text->has_images |= section == COCO_IMAGES && json_peek(json) == '[';
    coco->has_annotations |= section == COCO_ANNOTATIONS;
    CocoRecordTaker taker = {.threads = options->threads,
                             .reads_shapes = options->reads_shapes && !options->copies_coco_shapes,
                             .take = take_stretch,
                             .context = coco};
    if (section == COCO_ANNOTATIONS && options->skips_coco_annotations)
        json_take_value(json);
    else
        take_coco_section(json, section, &taker, coco->reader->report);
}

static void take_member(Coco *coco) {
    JsonCursor *json = &coco->file.json;
    Span key = json_take_key(json);
    CocoSection section = coco_section_of(key);
    char first = json_peek(json);
    const char *start = json->at;
    if (section != COCO_NO_SECTION && (first == '[' || first == '{'))
        take_section(coco, section);
    else
        labelme_take_member(&coco->labelme, key);
    CocoMember member = {.key = key, .value = span_between(start, json->at)};
    (void)ARRAY_APPEND(coco->text->members, member, coco->reader->report);
}

static void take_coco(Coco *coco) {
    JsonCursor *json = &coco->file.json;
    json->skims_numbers = !coco->reader->options->keeps_coco_text;
    coco->text->is_results = json_peek(json) == '[';
    if (coco->text->is_results)
        take_section(coco, COCO_ANNOTATIONS);
    else if (json_peek(json) == '{')
        FOR_JSON_MEMBERS (json)
            take_member(coco);
    else
        json_take_value(json);
}

// Call this after the file's value has been taken.
static bool check_json(Coco *coco) {
    Reader *reader = coco->reader;
    JsonCursor *json = &coco->file.json;
    if (json_peek(json) || json->at < json->end)
        json_stop(json, "more text follows its end");
    if (coco_text_is_cut_short(coco->text))
        FAIL_AT_LINE(reader, 0, "it was cut short while it was being read; run the command again");
    if (json->depth > MAX_NESTING)
        FAIL_AT_LINE(reader, json_file_line(&coco->file, json->at),
                     "it is nested more than %d deep, so it is not a box file", MAX_NESTING);
    if (json->fault && !failed(reader->report))
        FAIL_AT_LINE(reader, json_file_line(&coco->file, json->at),
                     "this is not valid JSON (%s); repair the file or export it again",
                     json->fault);
    return !failed(reader->report);
}

static Span without_leading_zeros(Span id) {
    while (id.length > 1 && id.start[0] == '0' && is_digit(id.start[1]))
        id = (Span){id.start + 1, id.length - 1};
    return id;
}

// Returns the entry of `known` for each of the list's, or NO_NAME. An id such as "0042" is also met
// by 42, since detectors turn such stems into numbers. The caller frees the result.
static uint32_t *find_known_entries(const BoxList *list, const BoxList *known, Report *report) {
    uint32_t *found = array_of_zeros(list->entries.count, sizeof *found, report);
    for (uint32_t i = 0; found && i < list->entries.count; i++)
        found[i] = names_find(&known->entry_keys, names_text(&list->entry_keys, i));
    for (uint32_t i = 0; found && i < known->entries.count; i++) {
        Span id = names_text(&known->entry_keys, i), number = without_leading_zeros(id);
        uint32_t own = number.length < id.length ? names_find(&list->entry_keys, number) : NO_NAME;
        if (own != NO_NAME && found[own] == NO_NAME)
            found[own] = i;
    }
    return found;
}

static bool same_path(Span a, Span b) {
    size_t i = 0;
    while (i < a.length && i < b.length && with_slash(a.start[i]) == with_slash(b.start[i]))
        i++;
    return i == a.length && i == b.length;
}

static bool is_path_ending(Span path, Span ending) {
    return path.length >= ending.length &&
           same_path(ending, (Span){span_end(path) - ending.length, ending.length}) &&
           (path.length == ending.length || strchr("/\\", *(span_end(path) - ending.length - 1)));
}

// Results take the names and sizes of their images from the annotations file, unless that gives the
// id to another file than the result itself names.
static void name_images(BoxList *list, const BoxList *known, Report *report) {
    uint32_t *found = find_known_entries(list, known, report);
    for (uint32_t i = 0; i < list->entries.count && !failed(report); i++) {
        Entry *entry = &list->entries.items[i];
        bool has_own_name = entry->file_name != NO_NAME;
        entry->is_numbered = !known->entries.count && !has_own_name;
        if (found[i] == NO_NAME ||
            (has_own_name && !is_path_ending(entry_name(known, found[i]), entry_name(list, i))))
            continue;
        const Entry *stated = &known->entries.items[found[i]];
        entry->file_name = names_add(&list->titles, entry_name(known, found[i]), report);
        entry->is_numbered = stated->is_numbered;
        entry->width = stated->width;
        entry->height = stated->height;
    }
    free(found);
}

// Results get all the categories of their annotations file, so that the numbers which YOLO gives
// them do not depend on what a detector happened to find.
static void add_known_categories(BoxList *list, const BoxList *known, Report *report) {
    for (uint32_t i = 0; i < known->classes.count; i++)
        box_list_class(list, names_text(&known->class_keys, i), report);
}

static void name_categories(BoxList *list, const BoxList *known, Report *report) {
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
}

bool name_coco_results(BoxList *list, const BoxList *known, Report *report) {
    name_images(list, known, report);
    name_categories(list, known, report);
    return !failed(report);
}

static bool finish(Coco *coco) {
    Reader *reader = coco->reader;
    const LabelMe *labelme = &coco->labelme;
    if (!coco->has_section && (labelme->box_count || (labelme->has_shapes && labelme->image_name)))
        return labelme_finish(&coco->labelme);
    if (labelme->box_count)
        return FAIL_AT_LINE(reader, 0,
                            "this JSON has both LabelMe's \"shapes\" and COCO's lists; remove one");
    if (!coco->has_section)
        return FAIL_AT_LINE(
            reader, 0,
            "this JSON is not COCO, LabelMe or GeoJSON; COCO needs \"images\" and \"annotations\", or to "
            "be a list of results with \"image_id\" and \"bbox\"");
    // A box without an image would apply to every image, which makes sense only if the list names
    // no images at all.
    if (coco->first_without_image && named_entries(reader->list))
        return FAIL_AT_LINE(reader, json_file_line(&coco->file, coco->first_without_image),
                            "an annotation has no \"image_id\"; add it");
    if (!coco->has_annotations && !reader->options->skips_coco_annotations)
        add_warning(reader->report,
                    "%s has no list of \"annotations\" at its top level, so no boxes were read",
                    reader->file.name);
    if (coco->annotations && coco->annotations_without_box == coco->annotations)
        return FAIL_AT_LINE(reader, 0, "no annotation has a \"bbox\"; export COCO for detection");
    if (coco->annotations_without_box)
        add_warning(reader->report, "%s: %zu of %zu annotations have no \"bbox\"",
                    reader->file.name, coco->annotations_without_box, coco->annotations);
    reader->list->is_coco = reader->list->has_image_ids = true;
    coco_text_sort_boxless(coco->text);
    if (reader->options->keeps_coco_text)
        reader->list->coco = coco_text_share(coco->text);
    if (coco->text->is_results)
        add_known_categories(reader->list, &reader->options->coco_images, reader->report);
    if (!coco->text->has_images)
        name_coco_results(reader->list, &reader->options->coco_images, reader->report);
    return !failed(reader->report);
}

bool read_coco(Reader *reader) {
    CocoText *text = coco_text_open(&reader->file, reader->report);
    if (!text)
        return false;
    Coco coco = {.file = {.reader = reader, .text = text->text, .json = json_cursor(text->text)},
                 .reader = reader,
                 .text = text,
                 .labelme.source = &coco.file};
    bool is_read = false;
    if (reader->options->format == BOXES_GEOJSON || is_geojson(text->text)) {
        take_geojson(&coco.file);
        is_read = check_json(&coco);
    } else {
        coco.cache_size = min_size(text->text.length / FILE_BYTES_PER_CACHED_ID, MAX_CACHED_IDS);
        coco.cache = array_of_zeros(coco.cache_size, sizeof *coco.cache, reader->report);
        if (coco.cache)
            take_coco(&coco);
        is_read = coco.cache && check_json(&coco) && finish(&coco);
    }
    free(coco.cache);
    labelme_release(&coco.labelme);
    free(coco.file.scratch.items);
    coco_text_release(text);
    return is_read;
}
