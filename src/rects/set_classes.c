// The classes of a BoxSet: which of its sources' classes are the same, and what their numbers are.
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/log.h"
#include "rects/box_set.h"
#include "rects/folder_scan.h"
#include "rects/formats/number.h"
#include "rects/formats/read_names.h"
#include "rects/sibling_classes.h"

static bool has_name(const SetClass *known) {
    return known->title != known->key || isnan(known->stated_id);
}

static bool states_id(const SetClass *known) {
    return known->is_coco_id || !isnan(known->stated_id);
}

static bool is_listed_twice(const SetClass *one, const SetClass *namesake) {
    return states_id(one) && states_id(namesake) && one->id_group == namesake->id_group &&
           one->is_coco_id == namesake->is_coco_id;
}

static void take_id(SetClass *known, const SetClass *stated) {
    known->key = stated->key;
    known->stated_id = stated->stated_id;
    known->is_coco_id = stated->is_coco_id;
    known->id_group = stated->id_group;
}

// Classes of one name are the same, unless one list gives them two ids. A class that is only a
// number is the same as any other with that id. Where two names claim one id, the later gets
// another.
static uint32_t place_class(BoxSet *set, SetClass added, Report *report) {
    uint32_t *by_title =
                 names_map_at(&set->class_of_title, names_text(&set->names, added.title), report),
             *by_id = names_map_at(&set->class_of_id, names_text(&set->names, added.key), report);
    if (failed(report) || !ARRAY_RESERVE(set->classes, 1, report))
        return NO_NAME;
    bool has_namesake = has_name(&added) && *by_title != NO_NAME,
         is_id_taken = states_id(&added) && *by_id != NO_NAME;
    if (has_namesake && !is_listed_twice(&set->classes.items[*by_title], &added)) {
        if (!states_id(&set->classes.items[*by_title]) && states_id(&added) && !is_id_taken) {
            take_id(&set->classes.items[*by_title], &added);
            *by_id = *by_title;
        }
        return *by_title;
    }
    if (is_id_taken && !(has_name(&set->classes.items[*by_id]) && has_name(&added))) {
        if (has_name(&added))
            set->classes.items[*by_id].title = added.title, *by_title = *by_id;
        return *by_id;
    }
    uint32_t number = (uint32_t)set->classes.count;
    if (is_id_taken)
        take_id(&added, &(SetClass){.key = added.title, .stated_id = NAN});
    else if (states_id(&added))
        *by_id = number;
    if (has_name(&added) && !has_namesake)
        *by_title = number;
    set->classes.items[set->classes.count++] = added;
    return number;
}

static uint32_t class_of_spelling(BoxSet *set, Span key, Span title, bool is_coco, Report *report) {
    uint32_t spelling[] = {names_add(&set->names, key, report),
                           names_add(&set->names, title, report)};
    uint32_t *number =
        names_map_at(&set->class_of_spelling, (Span){(char *)spelling, sizeof spelling}, report);
    if (failed(report) || *number != NO_NAME)
        return failed(report) ? NO_NAME : *number;
    double id;
    bool is_id = parse_id(key, &id);
    return *number = place_class(set,
                                 (SetClass){.key = spelling[0],
                                            .title = spelling[1],
                                            .stated_id = is_id ? id : (double)NAN,
                                            .is_coco_id = is_coco && key.length,
                                            .id_group = set->id_group,
                                            .keypoint_names = NO_NAME,
                                            .bones = NO_NAME},
                                 report);
}

uint32_t box_set_class(BoxSet *set, const BoxList *list, uint32_t own, Report *report) {
    Span key = own == NO_NAME ? span_of("") : names_text(&list->class_keys, own);
    uint32_t number = class_of_spelling(set, key, class_name(list, own), list->is_coco, report);
    if (number == NO_NAME || own == NO_NAME)
        return number;
    SetClass *known = &set->classes.items[number];
    const BoxClass *stated = &list->classes.items[own];
    if (known->keypoint_names == NO_NAME)
        known->keypoint_names = copy_title(&set->names, list, stated->keypoint_names, report);
    if (known->bones == NO_NAME)
        known->bones = copy_title(&set->names, list, stated->bones, report);
    if (!known->record.length && stated->record.length) {
        known->file = box_set_hold_text(set, list, report);
        known->record = stated->record;
        known->has_quoted_id = has_quoted_id(stated->record);
    }
    return number;
}

bool box_set_add_classes(BoxSet *set, const BoxList *list, Report *report) {
    bool *is_used = array_of_zeros(list->classes.count, sizeof *is_used, report);
    for (size_t i = 0; is_used && i < list->boxes.count; i++)
        if (list->boxes.items[i].class_number != NO_NAME)
            is_used[list->boxes.items[i].class_number] = true;
    set->id_group += list->is_coco;
    set->has_scores |= list->has_scores;
    for (uint32_t i = 0; is_used && i < list->classes.count && !failed(report); i++) {
        uint32_t number = box_set_class(set, list, i, report);
        if (number != NO_NAME)
            set->classes.items[number].is_used |= is_used[i];
    }
    for (uint32_t i = 0; i < names_count(&list->unread_fields) && !failed(report); i++)
        names_add(&set->unread_fields, names_text(&list->unread_fields, i), report);
    free(is_used);
    return !failed(report);
}

// A category stands for the class of its name, whatever number the boxes have for that.
bool box_set_add_names(BoxSet *set, const ClassNames *names, Report *report) {
    bool are_categories = names->category_ids.count,
         has_object =
             are_categories && names_find(&set->class_of_title.keys, span_of("")) != NO_NAME;
    set->id_group += are_categories;
    for (uint32_t id = 0; id < names->name_of_class.count && !failed(report); id++) {
        if (names->name_of_class.items[id] == NO_NAME)
            continue;
        char key[16];
        snprintf(key, sizeof key, "%u", id);
        Span name = names_text(&names->names, names->name_of_class.items[id]);
        if (!has_object || !span_is(name, "object"))
            class_of_spelling(set, span_of(key), name, false, report);
    }
    return !failed(report);
}

bool box_set_has_coco_ids(const BoxSet *set) {
    for (size_t i = 0; i < set->classes.count; i++)
        if (set->classes.items[i].is_coco_id)
            return true;
    return false;
}

// The scan stops at the first YOLO file, since numbered classes need no list of the others.
static bool add_classes_of_file(void *context, ScannedFile *file, Report *report) {
    BoxSet *set = context;
    return pass_on_failure_of_system(&file->report, report) &&
           (set->classes.count || !has_yolo_classes(&file->list)) &&
           box_set_add_classes(set, &file->list, report);
}

bool box_set_add_source(BoxSet *set, const Catalogue *source, Report *report) {
    if (!source->is_folder)
        return box_set_add_classes(set, &source->list, report) &&
               (!source->list.coco || box_set_hold_text(set, &source->list, report) != NO_NAME);
    BoxOptions options = *source->options;
    options.reads_shapes = false;
    if (!options.is_data_set)
        scan_box_folder(&source->folder, &options, add_classes_of_file, set, report);
    return !failed(report);
}

// Numbers come before names.
static int compare_classes(const void *a, const void *b, void *context) {
    const BoxSet *set = context;
    const SetClass *one = &set->classes.items[*(const uint32_t *)a],
                   *other = &set->classes.items[*(const uint32_t *)b];
    double first = fmin(one->stated_id, INFINITY), second = fmin(other->stated_id, INFINITY);
    return first != second ? (first > second) - (first < second)
                           : strcmp(names_text(&set->names, one->key).start,
                                    names_text(&set->names, other->key).start);
}

// COCO's ids may have gaps and count from 1, so they cannot serve as YOLO ids. Numbers from other
// formats serve as both.
static bool needs_number(const SetClass *own, BoxFormat format) {
    return format == BOXES_YOLO ? own->is_coco_id || isnan(own->stated_id)
                                : format == BOXES_COCO && !states_id(own);
}

// Returns the list that numbers the classes, which may be empty.
static const ClassNames *choose_list(BoxSet *set, const ClassNames *names, Report *report) {
    if (names->name_of_class.count)
        return names;
    size_t needing = 0;
    for (size_t i = 0; i < set->classes.count; i++)
        needing += needs_number(&set->classes.items[i], set->format);
    struct stat status;
    if (needing && set->old_names_path[0] && !set->old_names.name_of_class.count &&
        stat(set->old_names_path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size)
        class_names_read(&set->old_names, set->old_names_path, report);
    if (set->old_names.name_of_class.count)
        return &set->old_names;
    if (needing && needing == set->classes.count && set->path && !set->has_sought_siblings &&
        !failed(report)) {
        set->has_sought_siblings = true;
        // The COCO files of all splits list the same categories, also those that they do not use.
        if (read_sibling_classes(set->path, set->format, &set->sibling_names, report) &&
            set->format == BOXES_COCO)
            box_set_add_names(set, &set->sibling_names, report);
    }
    return &set->sibling_names;
}

static bool refuse_unlisted(const BoxSet *set, const ClassNames *list, const char *name,
                            Report *report) {
    if (list == &set->old_names)
        return fail_at(report, set->old_names_path, 0,
                       "it numbers the classes of this folder, but lacks '%.*s'; add that as its "
                       "last line, or write to another folder",
                       QUOTED(span_of(name)));
    return fail(report,
                "the class '%.*s' is not among those of %s; add it there, or give --names a list "
                "that has it",
                QUOTED(span_of(name)), list->path);
}

// Returns the number that the list has for a class, or NO_NAME. Of two with its name, it gets the
// one that its boxes state.
static uint32_t number_in_list(const ClassNames *list, const SetClass *own, const char *title) {
    uint32_t name = names_find(&list->names, span_of(title));
    if (name == NO_NAME)
        return NO_NAME;
    bool is_stated = !own->is_coco_id && own->stated_id < (double)list->name_of_class.count &&
                     list->name_of_class.items[(size_t)own->stated_id] == name;
    return is_stated ? (uint32_t)own->stated_id : list->class_of_name.items[name];
}

// Returns whether the list is COCO's categories, and has every id of COCO that the set has.
static bool has_same_categories(const BoxSet *set, const ClassNames *list) {
    bool agrees = list->category_ids.count;
    for (uint32_t i = 0; i < set->classes.count && agrees; i++) {
        const SetClass *own = &set->classes.items[i];
        uint32_t listed = number_in_list(list, own, title_or_object(set, i));
        agrees = !own->is_coco_id ||
                 (listed != NO_NAME && list->category_ids.items[listed] == own->stated_id);
    }
    return agrees;
}

// Classes that another split lacks come after all of its own.
static void give_numbers(BoxSet *set, const ClassNames *list, Report *report) {
    size_t categories = list->category_ids.count;
    bool may_grow = list == &set->sibling_names, gives_coco_ids = has_same_categories(set, list);
    size_t next_coco = gives_coco_ids ? list->category_ids.items[categories - 1] + 1 : 1,
           next_yolo = may_grow ? list->name_of_class.count : 0;
    for (size_t i = 0; i < set->classes.count; i++) {
        SetClass *own = &set->classes.items[set->class_order[i]];
        const char *title = title_or_object(set, set->class_order[i]);
        uint32_t listed = number_in_list(list, own, title);
        bool has_id = !isnan(own->stated_id), is_listed = listed != NO_NAME;
        own->coco_id = is_listed && gives_coco_ids ? list->category_ids.items[listed]
                       : has_id                    ? (size_t)own->stated_id
                                                   : next_coco;
        own->yolo_id = is_listed ? listed : has_id && !own->is_coco_id ? own->coco_id : next_yolo;
        own->is_unlisted =
            list->name_of_class.count && !may_grow && !is_listed && needs_number(own, set->format);
        if (own->is_unlisted && own->is_used)
            refuse_unlisted(set, list, title, report);
        next_coco = max_size(next_coco, own->coco_id + 1);
        next_yolo = max_size(next_yolo, own->yolo_id + 1);
    }
}

bool box_set_number_classes(BoxSet *set, const ClassNames *names, Report *report) {
    const ClassNames *list = choose_list(set, names, report);
    free(set->class_order);
    set->class_order = array_of_zeros(set->classes.count, sizeof *set->class_order, report);
    if (!set->class_order || failed(report))
        return false;
    for (uint32_t i = 0; i < set->classes.count; i++)
        set->class_order[i] = i;
    qsort_r(set->class_order, set->classes.count, sizeof *set->class_order, compare_classes, set);
    set->given_names = names;
    give_numbers(set, list, report);
    return !failed(report);
}

void box_set_tell_of_numbering(const BoxSet *set) {
    size_t mere_names = 0;
    for (uint32_t i = 0; i < set->classes.count; i++)
        mere_names += !states_id(&set->classes.items[i]) && title_of(set, i).length;
    if (set->sibling_names.name_of_class.count)
        log_message(LOG_NOTICE,
                    "the classes are numbered as in %s, and any that it lacks come after those; "
                    "--names gives another order",
                    set->sibling_names.path);
    else if (mere_names && set->format != BOXES_CSV && !box_set_has_coco_ids(set) &&
             !set->given_names->name_of_class.count && !set->old_names.name_of_class.count)
        log_message(LOG_NOTICE,
                    "the classes are numbered in the order of their names, so a part of the set "
                    "with other classes may get other numbers; to prevent that, list all classes "
                    "in a file for --names");
}
