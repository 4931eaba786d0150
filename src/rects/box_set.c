#include "rects/box_set.h"

#include <math.h>
#include <stdio.h>

#include "rects/formats/number.h"

// A box without a class has the key "".
static uint32_t add_class(BoxSet *set, const BoxList *list, uint32_t own, Report *report) {
    Span key = own == NO_NAME ? span_of("") : names_text(&list->class_keys, own);
    Span title = own == NO_NAME ? key : class_name(list, own);
    uint32_t number =
        ARRAY_RESERVE(set->classes, 1, report) ? names_add(&set->class_keys, key, report) : NO_NAME;
    if (number == NO_NAME)
        return NO_NAME;
    if (number == set->classes.count) {
        double id;
        bool is_id = parse_number(key, &id) && is_whole(id) && id >= 0 && id < 0x1p53;
        set->classes.items[set->classes.count++] =
            (SetClass){.title = NO_NAME,
                       .keypoint_names = NO_NAME,
                       .bones = NO_NAME,
                       .stated_id = is_id ? id : (double)NAN};
    }
    // Where the files of a folder disagree, the name that sorts last wins.
    SetClass *known = &set->classes.items[number];
    if (known->title == NO_NAME ||
        strcmp(title.start, names_text(&set->names, known->title).start) > 0)
        known->title = names_add(&set->names, title, report);
    known->is_coco_id |= list->is_coco;
    if (own != NO_NAME && known->keypoint_names == NO_NAME)
        known->keypoint_names =
            copy_title(&set->names, list, list->classes.items[own].keypoint_names, report);
    if (own != NO_NAME && known->bones == NO_NAME)
        known->bones = copy_title(&set->names, list, list->classes.items[own].bones, report);
    return number;
}

bool box_set_add_classes(BoxSet *set, const BoxList *list, Report *report) {
    for (uint32_t i = 0; i < list->classes.count && !failed(report); i++)
        add_class(set, list, i, report);
    return !failed(report);
}

bool box_set_add_image(BoxSet *set, SetImage image, Span name, const Boxes *boxes,
                       const ImageBoxes *from, const Placement *placement, Report *report) {
    image.name = names_add(&set->names, name, report);
    image.entry = from->entry;
    image.first_box = set->boxes.count;
    image.box_count = boxes->count;
    for (size_t i = 0; i < boxes->count && !failed(report); i++) {
        Box box = boxes->items[i];
        box.class_number = add_class(set, from->list, box.class_number, report);
        box.figure = follow_figure_of(from, &box, placement, &set->figures, report);
        (void)ARRAY_APPEND(set->boxes, box, report);
    }
    return !failed(report) && ARRAY_APPEND(set->images, image, report);
}

static int compare_images(const void *a, const void *b) {
    const size_t *first = ((const SetImage *)a)->rank, *second = ((const SetImage *)b)->rank;
    size_t i = first[0] == second[0];
    return (first[i] > second[i]) - (first[i] < second[i]);
}

// Numbers come before names.
static int compare_classes(const void *a, const void *b, void *context) {
    const BoxSet *set = context;
    uint32_t numbers[] = {*(const uint32_t *)a, *(const uint32_t *)b};
    double first = fmin(set->classes.items[numbers[0]].stated_id, INFINITY),
           second = fmin(set->classes.items[numbers[1]].stated_id, INFINITY);
    return first != second ? (first > second) - (first < second)
                           : strcmp(names_text(&set->class_keys, numbers[0]).start,
                                    names_text(&set->class_keys, numbers[1]).start);
}

// COCO's ids may have gaps and count from 1, so they cannot serve as YOLO ids. Numbers from other
// formats serve as both.
static void number_classes(BoxSet *set, const ClassNames *names) {
    size_t next_coco = 1, next_yolo = names->name_of_class.count;
    for (size_t i = 0; i < set->classes.count; i++) {
        SetClass *own = &set->classes.items[set->class_order[i]];
        uint32_t name = names_find(&names->names, names_text(&set->names, own->title));
        bool has_id = !isnan(own->stated_id);
        own->coco_id = has_id ? (size_t)own->stated_id : next_coco;
        own->yolo_id = has_id && !own->is_coco_id ? own->coco_id
                       : name != NO_NAME          ? names->class_of_name.items[name]
                                                  : next_yolo;
        set->adds_names |= name == NO_NAME && (!has_id || own->is_coco_id);
        next_coco = max_size(next_coco, own->coco_id + 1);
        next_yolo = max_size(next_yolo, own->yolo_id + 1);
    }
}

// The classes of --names keep their numbers even if no box has them.
static void add_named_classes(BoxSet *set, const ClassNames *names, Report *report) {
    for (uint32_t id = 0; id < names->name_of_class.count && !failed(report); id++) {
        char key[16];
        snprintf(key, sizeof key, "%u", id);
        if (names->name_of_class.items[id] == NO_NAME ||
            names_find(&set->class_keys, span_of(key)) != NO_NAME)
            continue;
        Span title = names_text(&names->names, names->name_of_class.items[id]);
        SetClass added = {.title = names_add(&set->names, title, report),
                          .keypoint_names = NO_NAME,
                          .bones = NO_NAME,
                          .stated_id = id};
        if (names_add(&set->class_keys, span_of(key), report) != NO_NAME)
            (void)ARRAY_APPEND(set->classes, added, report);
    }
}

bool box_set_finish(BoxSet *set, const ClassNames *names, Report *report) {
    bool are_yolo_ids = true;
    for (size_t i = 0; i < set->classes.count; i++)
        are_yolo_ids &=
            !isnan(set->classes.items[i].stated_id) && !set->classes.items[i].is_coco_id;
    if (are_yolo_ids)
        add_named_classes(set, names, report);
    set->class_order = array_of_zeros(set->classes.count, sizeof *set->class_order, report);
    if (failed(report))
        return false;
    for (uint32_t i = 0; i < set->classes.count; i++)
        set->class_order[i] = i;
    qsort_r(set->class_order, set->classes.count, sizeof *set->class_order, compare_classes, set);
    if (set->images.count)
        qsort(set->images.items, set->images.count, sizeof *set->images.items, compare_images);
    set->given_names = names;
    number_classes(set, names);
    return true;
}

void box_set_release(BoxSet *set) {
    names_release(&set->names);
    names_release(&set->class_keys);
    free(set->images.items);
    free(set->classes.items);
    free(set->boxes.items);
    free(set->class_order);
    figures_release(&set->figures);
}
