#include "rects/formats/losses.h"

#include <stdio.h>

#include "base/log.h"
#include "rects/formats/json_cursor.h"

#define BOX_KEYS "image_id category_id bbox score iscrowd track_id difficult file_name"
#define SHAPE_KEYS "segmentation keypoints num_keypoints"

enum {
    MAX_LISTED_FIELDS = 20,
};

typedef struct {
    const BoxSet *set;
    Names lost;
    Report *report;
} Losses;

static void add_loss(Losses *losses, Span name) {
    if (names_count(&losses->lost) <= MAX_LISTED_FIELDS)
        names_add(&losses->lost, (Span){name.start, (size_t)quoted_length(name)}, losses->report);
}

static bool says_nothing(Span value) {
    return span_is(value, "null") || span_is(value, "[]") || span_is(value, "{}") ||
           span_is(value, "\"\"");
}

// Exporters give an object that has no shape empty lists, or keypoints that are all zeros.
static bool is_absent_shape(Span key, Span value) {
    if (index_among(key, SHAPE_KEYS) < 0)
        return false;
    size_t i = 0;
    while (i < value.length && strchr("[]0., \t\r\n", value.start[i]))
        i++;
    return i == value.length;
}

// `kept` lists the keys whose values the format holds, or that are counted elsewhere.
static void add_fields(Losses *losses, Span record, const char *kept) {
    JsonCursor json = json_cursor(record);
    json.skims_numbers = true;
    if (json_peek(&json) != '{')
        return;
    FOR_JSON_MEMBERS (&json) {
        Span key = json_take_key(&json), value = json_take_value(&json);
        if (names_find(&losses->lost, key) == NO_NAME && !says_nothing(value) &&
            index_among(key, kept) < 0 && !is_absent_shape(key, value))
            add_loss(losses, key);
    }
}

// A category's "keypoints" are only their names.
static void add_category(Losses *losses, Span record) {
    Span names = json_member_of(record, "keypoints");
    add_fields(losses, record, "name keypoints");
    if (names.length && !says_nothing(names))
        add_loss(losses, span_of("keypoint names"));
}

static void add_coco_fields(Losses *losses) {
    const BoxSet *set = losses->set;
    for (size_t i = 0; i < set->records.count; i++)
        add_fields(losses, set->records.items[i].text,
                   set->format == BOXES_CSV && !set->omits_shapes ? BOX_KEYS
                                                                  : BOX_KEYS " " SHAPE_KEYS);
    for (size_t i = 0; i < set->images.count; i++)
        add_fields(losses, set->images.items[i].record, "file_name width height");
    for (size_t i = 0; i < set->classes.count; i++)
        add_category(losses, set->classes.items[i].record);
    for (size_t i = 0; i < set->files.count; i++)
        for (size_t k = 0; k < set->files.items[i]->members.count; k++) {
            CocoMember member = set->files.items[i]->members.items[k];
            if (coco_section_of(member.key) == COCO_NO_SECTION && !says_nothing(member.value))
                add_loss(losses, member.key);
        }
}

static bool holds_part(const BoxSet *set, RowKind rows, PartKind kind) {
    return kind != PART_LINE && set->format != BOXES_CSV &&
           (set->format == BOXES_COCO || rows_have_keypoints(rows) == (kind == PART_KEYPOINTS));
}

static void add_shapes(Losses *losses, RowKind rows) {
    static const char *const part_names[] = {[PART_POLYGON] = "polygons",
                                             [PART_LINE] = "lines",
                                             [PART_MASK] = "masks",
                                             [PART_KEYPOINTS] = "keypoints"};
    const BoxSet *set = losses->set;
    for (size_t i = 0; i < set->figures.parts.count; i++) {
        const FigurePart *part = &set->figures.parts.items[i];
        if (!holds_part(set, rows, part->kind) &&
            (part->kind != PART_KEYPOINTS || count_labelled_keypoints(&set->figures, part)))
            add_loss(losses, span_of(part_names[part->kind]));
    }
}

static void add_flags(Losses *losses, RowKind rows) {
    const BoxSet *set = losses->set;
    for (size_t i = 0; i < set->boxes.count && set->format == BOXES_YOLO; i++) {
        if (set->boxes.items[i].is_difficult)
            add_loss(losses, span_of("difficult"));
        if (set->boxes.items[i].track != NO_TRACK && rows != ROWS_OF_BOXES)
            add_loss(losses, span_of("tracks"));
    }
}

static void tell_and_release(Losses *losses) {
    BoxFormat format = losses->set->format;
    char list[MAX_LISTED_FIELDS * 96] = "", *end = list;
    size_t count = names_count(&losses->lost);
    for (uint32_t i = 0; i < min_size(count, MAX_LISTED_FIELDS); i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), names_text(&losses->lost, i).start);
    if (count && !failed(losses->report))
        log_message(LOG_NOTICE, "%s cannot hold these, so they were left out: %s%s",
                    format == BOXES_COCO  ? "COCO"
                    : format == BOXES_CSV ? "CSV"
                                          : "YOLO",
                    list, count > MAX_LISTED_FIELDS ? " and more" : "");
    names_release(&losses->lost);
}

void tell_of_losses(const BoxSet *set, Report *report) {
    Losses losses = {.set = set, .report = report};
    RowKind rows = yolo_writer_for(set).kind;
    add_shapes(&losses, rows);
    add_flags(&losses, rows);
    if (set->format != BOXES_COCO)
        add_coco_fields(&losses);
    for (uint32_t i = 0; i < names_count(&set->unread_fields); i++)
        add_loss(&losses, names_text(&set->unread_fields, i));
    tell_and_release(&losses);
}

void tell_of_lost_shapes(const BoxSet *set, RowKind rows, Report *report) {
    Losses losses = {.set = set, .report = report};
    add_shapes(&losses, rows);
    tell_and_release(&losses);
}
