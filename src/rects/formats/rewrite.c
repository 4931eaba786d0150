#include "rects/formats/rewrite.h"

#include "rects/formats/coco_outline.h"
#include "rects/formats/number_text.h"
#include "rects/formats/write.h"

typedef struct {
    const BoxSet *set;
    const BoxList *old;
    CocoOutline outline;
    const bool *is_replaced; // for each entry of `old`
    // For each image of the set, this holds an index in the outline's ids of images.
    uint32_t *image_ids;
    // For each id that a list originally had, this says whether it was written as a string.
    bool *is_string[COCO_LIST_COUNT];
    size_t old_id_counts[COCO_LIST_COUNT];
    size_t last_numbers[COCO_LIST_COUNT]; // the last number tried as a new id
    bool is_list_empty;                   // nothing is written yet of the present list
    FILE *out;
    Report *report;
} Rewriter;

static bool can_keep_entries(const BoxList *old, BoxFormat format) {
    return format == BOXES_COCO && old->has_coco_lists;
}

bool check_no_entry_is_lost(const BoxList *old, const bool *is_replaced, BoxFormat format,
                            Report *report) {
    for (uint32_t i = 0; i < old->entries.count && !can_keep_entries(old, format); i++)
        if (!is_replaced[i] && i != unnamed_entry(old))
            return fail_at(
                report, old->path, 0,
                "it was left as it is, since rewriting it would lose the entry of "
                "%.*s, for which this run has no result; write the boxes to another file",
                QUOTED(entry_name(old, i)));
    return true;
}

static bool *replaced_entries(const BoxSet *set, const BoxList *old, Report *report) {
    bool *is_replaced = array_of_zeros(old->entries.count, sizeof *is_replaced, report);
    for (size_t i = 0; is_replaced && i < set->images.count; i++)
        if (set->images.items[i].entry != NO_NAME)
            is_replaced[set->images.items[i].entry] = true;
    return is_replaced;
}

// A reader could not tell which of two entries with one name is meant.
static bool check_names_stay_apart(const Rewriter *rewriter) {
    const BoxSet *set = rewriter->set;
    const BoxList *old = rewriter->old;
    Names kept = {0};
    for (uint32_t i = 0; i < old->entries.count && !failed(rewriter->report); i++)
        if (!rewriter->is_replaced[i] && old->entries.items[i].file_name != NO_NAME)
            names_add(&kept, entry_name(old, i), rewriter->report);
    for (size_t i = 0; i < set->images.count && !failed(rewriter->report); i++) {
        Span name = names_text(&set->names, set->images.items[i].name);
        if (names_find(&kept, name) != NO_NAME)
            fail_at(rewriter->report, old->path, 0,
                    "it was left as it is, since the result %.*s has the name of another image in "
                    "it; write the boxes to another file",
                    QUOTED(name));
    }
    names_release(&kept);
    return !failed(rewriter->report);
}

static bool note_spelling_of_ids(Rewriter *rewriter) {
    for (size_t kind = 0; kind < COCO_LIST_COUNT; kind++) {
        const CocoList *list = &rewriter->outline.lists[kind];
        rewriter->old_id_counts[kind] = names_count(&list->ids);
        bool *is_string = rewriter->is_string[kind] =
            array_of_zeros(names_count(&list->ids), sizeof *is_string, rewriter->report);
        for (size_t i = 0; is_string && i < list->records.count; i++)
            if (list->records.items[i].id != NO_NAME)
                is_string[list->records.items[i].id] = list->records.items[i].has_string_id;
    }
    return !failed(rewriter->report);
}

static CocoId known_id(const Rewriter *rewriter, CocoListKind kind, uint32_t id) {
    return (CocoId){.text = names_text(&rewriter->outline.lists[kind].ids, id).start,
                    .is_string =
                        id < rewriter->old_id_counts[kind] && rewriter->is_string[kind][id]};
}

// Returns the next number from 1 that no record of the old list had.
static CocoId new_id(Rewriter *rewriter, CocoListKind kind, char text[NUMBER_BYTES]) {
    for (;;) {
        CocoId id = coco_id_of_number(++rewriter->last_numbers[kind], text);
        if (names_find(&rewriter->outline.lists[kind].ids, span_of(id.text)) == NO_NAME)
            return id;
    }
}

// The first result of an image takes over its id, so that other files which use the id still fit.
static bool choose_image_ids(Rewriter *rewriter) {
    const BoxSet *set = rewriter->set;
    Names *ids = &rewriter->outline.lists[COCO_IMAGES].ids;
    char text[NUMBER_BYTES];
    rewriter->image_ids = array_of_zeros(set->images.count, sizeof(uint32_t), rewriter->report);
    for (size_t i = 0; i < set->images.count && !failed(rewriter->report); i++) {
        uint32_t entry = set->images.items[i].entry, id = NO_NAME;
        if (entry != NO_NAME && (i == 0 || set->images.items[i - 1].entry != entry))
            id = names_find(ids, names_text(&rewriter->old->entry_keys, entry));
        if (id == NO_NAME)
            id =
                names_add(ids, span_of(new_id(rewriter, COCO_IMAGES, text).text), rewriter->report);
        rewriter->image_ids[i] = id;
    }
    return !failed(rewriter->report);
}

static bool is_kept(const Rewriter *rewriter, CocoListKind kind, const CocoRecord *record) {
    uint32_t image = kind == COCO_IMAGES ? record->id : record->image;
    if (image == NO_NAME)
        return true;
    uint32_t entry = names_find(&rewriter->old->entry_keys,
                                names_text(&rewriter->outline.lists[COCO_IMAGES].ids, image));
    return entry == NO_NAME || !rewriter->is_replaced[entry];
}

static void put_old_text(const Rewriter *rewriter, size_t start, size_t end) {
    fwrite(rewriter->outline.text.start + start, 1, end - start, rewriter->out);
}

static void put_separator(Rewriter *rewriter) {
    if (!rewriter->is_list_empty)
        fputc(',', rewriter->out);
    rewriter->is_list_empty = false;
}

// Returns NULL on failure.
static yajl_gen begin_record(Rewriter *rewriter) {
    put_separator(rewriter);
    yajl_gen json = json_begin_line(rewriter->out);
    if (!json)
        fail_out_of_memory(rewriter->report);
    return json;
}

static void end_record(Rewriter *rewriter, yajl_gen json, bool is_whole) {
    if (!json_end_line(json, rewriter->out) || !is_whole)
        fail_out_of_memory(rewriter->report);
}

// Returns the id of the file's own category for a class of the set, or NO_NAME if it has none.
static uint32_t old_category(const Rewriter *rewriter, uint32_t class_number) {
    return names_find(&rewriter->outline.lists[COCO_CATEGORIES].ids,
                      names_text(&rewriter->set->class_keys, class_number));
}

static void put_new_images(Rewriter *rewriter) {
    const BoxSet *set = rewriter->set;
    yajl_gen json;
    for (size_t i = 0; i < set->images.count && (json = begin_record(rewriter)); i++) {
        add_coco_image(json, set, &set->images.items[i],
                       known_id(rewriter, COCO_IMAGES, rewriter->image_ids[i]));
        end_record(rewriter, json, true);
    }
}

static void put_new_annotations(Rewriter *rewriter) {
    const BoxSet *set = rewriter->set;
    char texts[2][NUMBER_BYTES];
    yajl_gen json;
    for (size_t i = 0; i < set->images.count; i++) {
        const SetImage *image = &set->images.items[i];
        for (size_t k = 0; k < image->box_count && (json = begin_record(rewriter)); k++) {
            const Box *box = &set->boxes.items[image->first_box + k];
            uint32_t category = old_category(rewriter, box->class_number);
            AnnotationIds ids = {
                .own = new_id(rewriter, COCO_ANNOTATIONS, texts[0]),
                .image = known_id(rewriter, COCO_IMAGES, rewriter->image_ids[i]),
                .category =
                    category == NO_NAME
                        ? coco_id_of_number(set->classes.items[box->class_number].coco_id, texts[1])
                        : known_id(rewriter, COCO_CATEGORIES, category)};
            end_record(rewriter, json, add_coco_annotation(json, set, box, image, ids));
        }
    }
}

// The set includes every class of the file, so the ids that it gave to new classes are not in use
// there.
static void put_new_categories(Rewriter *rewriter) {
    const BoxSet *set = rewriter->set;
    yajl_gen json;
    for (size_t i = 0; i < set->classes.count; i++)
        if (old_category(rewriter, set->class_order[i]) == NO_NAME &&
            (json = begin_record(rewriter))) {
            add_coco_category(json, set, set->class_order[i]);
            end_record(rewriter, json, true);
        }
}

static void put_list(Rewriter *rewriter, CocoListKind kind) {
    static void (*const put_new_records[])(Rewriter *) = {put_new_images, put_new_annotations,
                                                          put_new_categories};
    const CocoList *list = &rewriter->outline.lists[kind];
    rewriter->is_list_empty = true;
    for (size_t i = 0; i < list->records.count; i++) {
        const CocoRecord *record = &list->records.items[i];
        if (!is_kept(rewriter, kind, record))
            continue;
        size_t start = record->start; // its indentation stays with it
        while (strchr(" \t\r\n", rewriter->outline.text.start[start - 1]))
            start--;
        put_separator(rewriter);
        put_old_text(rewriter, start, record->end);
    }
    put_new_records[kind](rewriter);
}

// Returns the first list that starts after `offset`, or NULL if there is none.
static const CocoList *next_list(const CocoOutline *outline, size_t offset) {
    const CocoList *next = NULL;
    for (const CocoList *list = outline->lists; list < outline->lists + COCO_LIST_COUNT; list++)
        if (list->start > offset && (!next || list->start < next->start))
            next = list;
    return next;
}

static void put_file(Rewriter *rewriter) {
    const CocoOutline *outline = &rewriter->outline;
    size_t done = 0;
    for (const CocoList *list; (list = next_list(outline, done)); done = list->end) {
        put_old_text(rewriter, done, list->start);
        put_list(rewriter, (CocoListKind)(list - outline->lists));
    }
    put_old_text(rewriter, done, outline->end);
    if (!outline->lists[COCO_CATEGORIES].end) {
        fputs(",\"categories\":[", rewriter->out);
        put_list(rewriter, COCO_CATEGORIES);
        fputc(']', rewriter->out);
    }
    put_old_text(rewriter, outline->end, outline->text.length);
}

static void rewrite_coco(Rewriter *rewriter, const char *path) {
    if (check_names_stay_apart(rewriter) &&
        coco_outline_open(&rewriter->outline, path, rewriter->report) &&
        note_spelling_of_ids(rewriter) && choose_image_ids(rewriter))
        put_file(rewriter);
    coco_outline_close(&rewriter->outline);
    for (size_t kind = 0; kind < COCO_LIST_COUNT; kind++)
        free(rewriter->is_string[kind]);
    free(rewriter->image_ids);
}

bool rewrite_boxes(const BoxSet *set, const BoxList *old, const char *path, BoxFormat format,
                   FILE *out, Report *report) {
    bool *is_replaced = replaced_entries(set, old, report);
    if (is_replaced && can_keep_entries(old, format))
        rewrite_coco(
            &(Rewriter){
                .set = set, .old = old, .is_replaced = is_replaced, .out = out, .report = report},
            path);
    else if (is_replaced && check_no_entry_is_lost(old, is_replaced, format, report) &&
             !write_boxes(set, format, out))
        fail_out_of_memory(report);
    free(is_replaced);
    return !failed(report);
}
