#include "rects/box_list.h"

#include <math.h>
#include <stdio.h>

#include "rects/formats/coco_text.h"
#include "rects/formats/number.h"

enum {
    MAX_LINE = (1 << 26) - 1,
};

Box box_from_edges(double left, double top, double right, double bottom) {
    Box box = {.left = left,
               .top = top,
               .right = right,
               .bottom = bottom,
               .score = NAN,
               .class_number = NO_NAME,
               .track = NO_TRACK};
    if (!isfinite(left) || !isfinite(top) || !isfinite(right) || !isfinite(bottom))
        box.fault = BOX_NOT_FINITE;
    else if (right < left || bottom < top)
        box.fault = BOX_NEGATIVE_SIZE;
    return box;
}

Box box_from_size(double left, double top, double width, double height) {
    return box_from_edges(left, top, left + width, top + height);
}

void box_set_score(Box *box, double score) {
    box->score = score;
    if (!isfinite(score) && box->fault == BOX_SOUND)
        box->fault = BOX_SCORE_NOT_FINITE;
}

// Tables of floats write the id 3 as 3.0 or 3.000e+00.
uint32_t add_key(Names *keys, Span key, Report *report) {
    double id;
    if (!key.length || !is_digit(key.start[0]) || !span_has(key, '.') || !parse_number(key, &id) ||
        !is_whole(id) || id > 0x1p53)
        return names_add(keys, key, report);
    char digits[24];
    snprintf(digits, sizeof digits, "%.0f", id);
    return names_add(keys, span_of(digits), report);
}

uint32_t box_list_entry(BoxList *list, Span key, Report *report) {
    if (!ARRAY_RESERVE(list->entries, 1, report))
        return NO_NAME;
    uint32_t entry = add_key(&list->entry_keys, key, report);
    if (entry == list->entries.count)
        list->entries.items[list->entries.count++] = (Entry){.file_name = NO_NAME};
    return entry;
}

uint32_t box_list_class(BoxList *list, Span key, Report *report) {
    if (!key.length || !ARRAY_RESERVE(list->classes, 1, report))
        return NO_NAME;
    uint32_t number = add_key(&list->class_keys, key, report);
    if (number == list->classes.count)
        list->classes.items[list->classes.count++] =
            (BoxClass){.title = NO_NAME, .keypoint_names = NO_NAME, .bones = NO_NAME};
    return number;
}

bool box_list_add(BoxList *list, Box box, uint32_t entry, size_t line, Report *report) {
    if (list->boxes.count == INT32_MAX)
        return fail_at(report, list->path, line, "this file has more than %d boxes; split the file",
                       INT32_MAX);
    box.entry = entry;
    box.line = (line <= MAX_LINE ? line : 0) & MAX_LINE;
    list->has_scores |= !isnan(box.score);
    return !failed(report) && ARRAY_APPEND(list->boxes, box, report);
}

bool box_list_index(BoxList *list, Report *report) {
    list->order = array_of_zeros(list->boxes.count, sizeof *list->order, report);
    if (!list->order)
        return false;
    Entry *entries = list->entries.items;
    for (size_t i = 0; i < list->boxes.count; i++)
        entries[list->boxes.items[i].entry].count++;
    uint32_t first = 0;
    for (size_t i = 0; i < list->entries.count; i++) {
        entries[i].first = first;
        first += entries[i].count;
        entries[i].count = 0;
    }
    for (uint32_t i = 0; i < list->boxes.count; i++) {
        Entry *entry = &entries[list->boxes.items[i].entry];
        list->order[entry->first + entry->count++] = i;
    }
    return true;
}

void box_list_release(BoxList *list) {
    free(list->boxes.items);
    free(list->entries.items);
    free(list->classes.items);
    free(list->order);
    coco_text_release(list->coco);
    figures_release(&list->figures);
    names_release(&list->entry_keys);
    names_release(&list->class_keys);
    names_release(&list->titles);
    names_release(&list->unread_fields);
    *list = (BoxList){0};
}

uint32_t unnamed_entry(const BoxList *list) {
    return names_find(&list->entry_keys, span_of(""));
}

size_t named_entries(const BoxList *list) {
    return list->entries.count - (unnamed_entry(list) != NO_NAME);
}

Span entry_name(const BoxList *list, uint32_t entry) {
    uint32_t name = list->entries.items[entry].file_name;
    return name == NO_NAME ? names_text(&list->entry_keys, entry) : names_text(&list->titles, name);
}

bool has_yolo_classes(const BoxList *list) {
    return list->classes.count && list->in_fractions && is_number(names_text(&list->class_keys, 0));
}

uint32_t class_bones(const BoxList *list, uint32_t class_number) {
    return class_number == NO_NAME ? NO_NAME : list->classes.items[class_number].bones;
}

const char *class_bones_text(const BoxList *list, uint32_t class_number) {
    uint32_t bones = class_bones(list, class_number);
    return bones == NO_NAME ? NULL : names_text(&list->titles, bones).start;
}

Span class_name(const BoxList *list, uint32_t class_number) {
    if (class_number == NO_NAME)
        return span_of("");
    uint32_t title = list->classes.items[class_number].title;
    return title == NO_NAME ? names_text(&list->class_keys, class_number)
                            : names_text(&list->titles, title);
}

uint32_t copy_title(Names *to, const BoxList *from, uint32_t title, Report *report) {
    return title == NO_NAME ? NO_NAME : names_add(to, names_text(&from->titles, title), report);
}

bool is_about_unit(double value) {
    return value >= -0.05 && value <= 1.05;
}
