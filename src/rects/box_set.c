#include "rects/box_set.h"

#include <math.h>

// The images of one source come together, and a folder's files come one by one.
uint32_t box_set_hold_text(BoxSet *set, const BoxList *list, Report *report) {
    size_t count = set->files.count;
    if (count && set->files.items[count - 1] == list->coco)
        return (uint32_t)count - 1;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers
    return ARRAY_APPEND(set->files, coco_text_share(list->coco), report) ? (uint32_t)count
                                                                         : NO_NAME;
}

static bool keeps_pixels_in_place(const SetImage *image, const ImageBoxes *from,
                                  const Placement *placement) {
    return placement->scale[0] == 1 && placement->scale[1] == 1 && placement->offset[0] == 0 &&
           placement->offset[1] == 0 && !placement->swaps && image->width == from->shape.width &&
           image->height == from->shape.height;
}

// Following a box rounds its edges to four decimals, which is no move.
static bool has_same_edges(const Box *a, const Box *b) {
    return fabs(a->left - b->left) + fabs(a->top - b->top) + fabs(a->right - b->right) +
               fabs(a->bottom - b->bottom) <
           5e-4;
}

static uint32_t add_record(BoxSet *set, SetRecord record, Report *report) {
    return ARRAY_APPEND(set->records, record, report) ? (uint32_t)set->records.count : 0;
}

static uint32_t add_record_of_box(BoxSet *set, const SetImage *image, const Box *box,
                                  const ImageBoxes *from, const Placement *placement,
                                  Report *report) {
    SetRecord record = {.text = from->list->coco->annotations.items[box->record - 1],
                        .file = image->file,
                        .is_moved =
                            !keeps_pixels_in_place(image, from, placement) ||
                            !has_same_edges(box, &from->list->boxes.items[box->record - 1])};
    record.area_factor = record.is_moved ? area_factor(from, box, placement, report) : 1;
    return add_record(set, record, report);
}

static void add_boxless(BoxSet *set, const SetImage *image, const BoxList *list, Report *report) {
    const CocoText *text = list->coco;
    for (size_t i = first_boxless_of(text, image->entry);
         i < text->boxless.count && text->boxless.items[i].entry == image->entry; i++) {
        const BoxlessAnnotation *own = &text->boxless.items[i];
        SetBoxless added = {
            .record =
                add_record(set, (SetRecord){.text = own->record, .file = image->file}, report),
            .class_number = own->class_number == NO_NAME
                                ? NO_NAME
                                : box_set_class(set, list, own->class_number, report),
            .image = image->serial};
        (void)ARRAY_APPEND(set->boxless, added, report);
    }
}

static void take_coco_entry(BoxSet *set, SetImage *image, const BoxList *list, Report *report) {
    image->file = box_set_hold_text(set, list, report);
    if (image->entry == NO_NAME || image->entry == unnamed_entry(list))
        return;
    image->id = names_add(&set->names, names_text(&list->entry_keys, image->entry), report);
    image->record = list->entries.items[image->entry].record;
    if (!image->is_one_of_several)
        add_boxless(set, image, list, report);
}

bool box_set_add_image(BoxSet *set, SetImage image, Span name, const Boxes *boxes,
                       const ImageBoxes *from, const Placement *placement, Report *report) {
    const BoxList *list = from->list;
    image.name = names_add(&set->names, name, report);
    image.entry = from->entry;
    image.serial = (uint32_t)set->images.count;
    image.first_box = set->boxes.count;
    image.box_count = boxes->count;
    image.file = image.id = NO_NAME;
    image.is_renamed = image.entry == NO_NAME || !same_span(name, entry_name(list, image.entry));
    if (list->coco)
        take_coco_entry(set, &image, list, report);
    for (size_t i = 0; i < boxes->count && !failed(report); i++) {
        Box box = boxes->items[i];
        if (box.record && list->coco)
            box.record = add_record_of_box(set, &image, &box, from, placement, report);
        box.figure = set->omits_shapes
                         ? NO_FIGURE
                         : carry_figure_of(from, &box, placement,
                                           (Shape){.width = image.width, .height = image.height},
                                           &set->figures, report);
        box.class_number = box_set_class(set, list, box.class_number, report);
        if (!failed(report) && ARRAY_APPEND(set->boxes, box, report))
            set->classes.items[box.class_number].is_used = true;
    }
    return !failed(report) && ARRAY_APPEND(set->images, image, report);
}

static int compare_images(const void *a, const void *b) {
    const size_t *first = ((const SetImage *)a)->rank, *second = ((const SetImage *)b)->rank;
    size_t i = first[0] == second[0];
    return (first[i] > second[i]) - (first[i] < second[i]);
}

static bool merge_image(const BoxSet *set, SetImage *into, const SetImage *image, Report *report) {
    if (into->width && image->width &&
        (into->width != image->width || into->height != image->height))
        return fail(report,
                    "%s is %zux%zu in one box file and %zux%zu in another; if these are two "
                    "images, give them different names",
                    names_text(&set->names, image->name).start, into->width, into->height,
                    image->width, image->height);
    if (!into->width)
        into->width = image->width, into->height = image->height;
    // Results have only an id, which an annotations file may give the rest to.
    if (!into->record.length && image->record.length)
        into->record = image->record, into->file = image->file, into->id = image->id,
        into->is_renamed = image->is_renamed;
    into->box_count += image->box_count;
    return true;
}

// Gives each of the merged images one range of boxes. `places` has the new index of each old image.
static void gather_boxes(BoxSet *set, SetImage *merged, size_t count, const uint32_t *places,
                         Report *report) {
    Box *boxes = array_of_zeros(set->boxes.count, sizeof *boxes, report);
    if (!boxes)
        return;
    for (size_t i = 0, first = 0; i < count; i++) {
        merged[i].first_box = first;
        first += merged[i].box_count;
        merged[i].box_count = 0;
    }
    for (size_t i = 0; i < set->images.count; i++) {
        const SetImage *image = &set->images.items[i];
        SetImage *into = &merged[places[image->serial]];
        for (size_t k = 0; k < image->box_count; k++)
            boxes[into->first_box + into->box_count++] = boxes_of(set, image)[k];
    }
    free(set->boxes.items);
    set->boxes = (Boxes){.items = boxes, .count = set->boxes.count, .capacity = set->boxes.count};
}

// Names that differ only in how they separate folders are one image's.
static uint32_t *place_of_image(const BoxSet *set, const SetImage *image, NamesMap *places,
                                Report *report) {
    Span name = names_text(&set->names, image->name);
    char path[PATH_MAX];
    if (name.length > sizeof path || !span_has(name, '\\'))
        return names_map_at(places, name, report);
    for (size_t i = 0; i < name.length; i++)
        path[i] = with_slash(name.start[i]);
    return names_map_at(places, (Span){path, name.length}, report);
}

static void merge_images(BoxSet *set, Report *report) {
    size_t count = 0, old_count = set->images.count;
    uint32_t *places = array_of_zeros(old_count, sizeof *places, report); // by serial
    NamesMap place_of_name = {0};
    SetImage *merged = array_of_zeros(old_count, sizeof *merged, report);
    for (size_t i = 0; i < old_count && !failed(report); i++) {
        const SetImage *image = &set->images.items[i];
        uint32_t *place = place_of_image(set, image, &place_of_name, report);
        if (!place)
            break;
        if (*place != NO_NAME && merged[*place].source != image->source) {
            merge_image(set, &merged[*place], image, report);
        } else {
            *place = (uint32_t)count;
            merged[count++] = *image;
        }
        places[image->serial] = *place;
    }
    for (size_t i = 0; i < set->boxless.count && !failed(report); i++)
        set->boxless.items[i].image = places[set->boxless.items[i].image];
    if (!failed(report) && count < old_count)
        gather_boxes(set, merged, count, places, report);
    if (!failed(report) && count) {
        memcpy(set->images.items, merged, count * sizeof *merged);
        set->images.count = count;
        set->merged_images = old_count - count;
    }
    free(merged);
    free(places);
    names_map_release(&place_of_name);
}

bool box_set_finish(BoxSet *set, const ClassNames *names, Report *report) {
    // The classes of --names are written even if no box has them, unless COCO has its own.
    if (!box_set_has_coco_ids(set) && set->format != BOXES_CSV)
        box_set_add_names(set, names, report);
    if (set->images.count)
        qsort(set->images.items, set->images.count, sizeof *set->images.items, compare_images);
    merge_images(set, report);
    return !failed(report) && box_set_number_classes(set, names, report);
}

void box_set_release(BoxSet *set) {
    names_release(&set->names);
    names_release(&set->unread_fields);
    names_map_release(&set->class_of_spelling);
    names_map_release(&set->class_of_title);
    names_map_release(&set->class_of_id);
    class_names_release(&set->old_names);
    class_names_release(&set->sibling_names);
    for (size_t i = 0; i < set->files.count; i++)
        coco_text_release(set->files.items[i]);
    free(set->files.items);
    free(set->records.items);
    free(set->boxless.items);
    free(set->images.items);
    free(set->classes.items);
    free(set->boxes.items);
    free(set->class_order);
    figures_release(&set->figures);
}
