#include "loader/box_rows.h"

#include "commands/box_options.h"

// A number that no class has gets an empty name.
static void name_number(BoxClasses *classes, size_t number, Span name, Report *report) {
    while (classes->name_of_number.count <= number && !failed(report))
        (void)ARRAY_APPEND(classes->name_of_number, NO_NAME, report);
    if (!failed(report))
        classes->name_of_number.items[number] = names_add(&classes->names, name, report);
}

bool box_classes_open(BoxClasses *classes, BoxSource *source, Report *report) {
    const ClassNames *given = &source->options.class_names;
    BoxSet *set = &classes->set;
    classes->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    set->format = BOXES_YOLO;
    if (!box_source_prepare_writing(
            source, "if the boxes ignore the rotation, add --no-auto-orient", report) ||
        !box_set_add_source(set, &source->catalogue, report) ||
        !box_set_number_classes(set, given, report))
        return false;
    classes->numbered_count = set->classes.count;
    for (uint32_t i = 0; i < set->classes.count; i++)
        if (!set->classes.items[i].is_unlisted && set->classes.items[i].yolo_id <= MAX_CLASS_ID)
            name_number(classes, set->classes.items[i].yolo_id, span_of(title_or_object(set, i)),
                        report);
    for (size_t i = 0; i < given->name_of_class.count; i++)
        if (given->name_of_class.items[i] != NO_NAME)
            name_number(classes, i, names_text(&given->names, given->name_of_class.items[i]),
                        report);
    return !failed(report);
}

void box_classes_close(BoxClasses *classes) {
    box_set_release(&classes->set);
    names_release(&classes->names);
    free(classes->name_of_number.items);
}

const char *box_class_name(const BoxClasses *classes, size_t number) {
    if (number >= classes->name_of_number.count)
        return NULL;
    uint32_t name = classes->name_of_number.items[number];
    return name == NO_NAME ? "" : names_text(&classes->names, name).start;
}

static float number_of(BoxClasses *classes, const BoxList *list, uint32_t own, Report *report) {
    pthread_mutex_lock(&classes->lock);
    uint32_t index = box_set_class(&classes->set, list, own, report);
    const SetClass *known = index == NO_NAME ? NULL : &classes->set.classes.items[index];
    float number = known && index < classes->numbered_count ? (float)known->yolo_id
                   : known && !isnan(known->stated_id)      ? (float)known->stated_id
                                                            : NO_LABEL;
    pthread_mutex_unlock(&classes->lock);
    return number;
}

// A crowd is no single object, so it is left out, as it is from YOLO output.
bool add_box_rows(BoxClasses *classes, const ImageBoxes *boxes, const Placement *placement,
                  double min_visible, BoxRows *rows, Report *report) {
    Boxes followed = {0};
    follow_boxes(boxes, placement, min_visible, &followed, report);
    for (size_t i = 0; i < followed.count && !failed(report); i++) {
        const Box *box = &followed.items[i];
        if (box->is_crowd || lies_outside_input(boxes, box->entry))
            continue;
        BoxRow row = {number_of(classes, boxes->list, box->class_number, report), (float)box->left,
                      (float)box->top, (float)box->right, (float)box->bottom};
        (void)ARRAY_APPEND(*rows, row, report);
    }
    free(followed.items);
    return !failed(report);
}
