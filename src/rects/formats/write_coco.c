// Writes a COCO file. Whatever was read from COCO and is still true is copied as it was spelled.
#include <math.h>

#include "base/log.h"
#include "rects/formats/coco_writer.h"
#include "rects/formats/number.h"
#include "rects/formats/write.h"

// An image, an annotation or a category that is to be written.
typedef struct {
    size_t position; // where it stood in the files that were read
    uint32_t image, index;
} Item;

typedef ARRAY_OF(Item) Items;

enum {
    OFFSET_BITS = 44,    // A position has the file's number above these.
    BOXLESS = INT32_MAX, // An annotation with this for its image is one of the set's `boxless`.
};

static size_t position_of(const BoxSet *set, uint32_t file, Span record) {
    if (!record.length)
        return SIZE_MAX;
    return ((size_t)file << OFFSET_BITS) +
           (size_t)(record.start - set->files.items[file]->text.start);
}

static int compare_items(const void *a, const void *b) {
    const Item *one = a, *other = b;
    size_t first[] = {one->position, one->image, one->index},
           second[] = {other->position, other->image, other->index}, i = 0;
    while (i < 2 && first[i] == second[i])
        i++;
    return (first[i] > second[i]) - (first[i] < second[i]);
}

static void add_item(CocoWriter *writer, Items *items, Item item) {
    (void)ARRAY_APPEND(*items, item, writer->report);
}

// An image that annotations mention, but that the file did not list, is not invented.
static void list_images(CocoWriter *writer, Items *items) {
    const BoxSet *set = writer->set;
    for (uint32_t i = 0; i < set->images.count; i++) {
        const SetImage *image = &set->images.items[i];
        if (!writer->adds_nothing || image->record.length || image->name != image->id ||
            !writer->image_ids[i].text.length)
            add_item(writer, items,
                     (Item){.position = position_of(set, image->file, image->record), .index = i});
    }
}

static size_t position_of_record(const BoxSet *set, uint32_t number) {
    const SetRecord *record = number ? &set->records.items[number - 1] : NULL;
    return record ? position_of(set, record->file, record->text) : SIZE_MAX;
}

static void list_annotations(CocoWriter *writer, Items *items) {
    const BoxSet *set = writer->set;
    if (!ARRAY_RESERVE(*items, set->boxes.count + set->boxless.count, writer->report))
        return;
    if (writer->copies_annotations) {
        for (uint32_t i = 0; i < set->records.count; i++)
            add_item(writer, items, (Item){.position = position_of_record(set, i + 1), .index = i});
        return;
    }
    for (uint32_t i = 0; i < set->images.count; i++) {
        const SetImage *image = &set->images.items[i];
        for (uint32_t k = 0; k < image->box_count; k++)
            add_item(writer, items,
                     (Item){.position = position_of_record(set, boxes_of(set, image)[k].record),
                            .image = i,
                            .index = k});
    }
    size_t first_boxless = items->count;
    for (uint32_t i = 0; i < set->boxless.count; i++)
        add_item(writer, items,
                 (Item){.position = set->is_conversion
                                        ? position_of_record(set, set->boxless.items[i].record)
                                        : set->boxless.items[i].image,
                        .image = BOXLESS,
                        .index = i});
    if (set->boxless.count) // Threads have added these in no certain order.
        qsort(items->items + first_boxless, set->boxless.count, sizeof(Item), compare_items);
}

static void list_categories(CocoWriter *writer, Items *items) {
    const BoxSet *set = writer->set;
    for (uint32_t i = 0; i < set->classes.count; i++) {
        const SetClass *own = &set->classes.items[set->class_order[i]];
        bool is_mere_id = !own->record.length && own->title == own->key &&
                          (own->is_coco_id || writer->copies_annotations);
        if (!writer->adds_nothing || !is_mere_id)
            add_item(writer, items,
                     (Item){.position = position_of(set, own->file, own->record), .index = i});
    }
}

static bool is_side(Span value, size_t side) {
    double stated;
    return !side || (json_number_of(value, &stated) && round(stated) == (double)side);
}

static void put_image(CocoWriter *writer, uint32_t index) {
    const SetImage *image = &writer->set->images.items[index];
    const char *name = names_text(&writer->set->names, image->name).start;
    const size_t sides[] = {image->width, image->height};
    static const char *const side_keys[] = {"width", "height"};
    bool has_name = false, has_side[2] = {0},
         is_completed = !writer->adds_nothing || !image->record.length;
    bool takes_size = is_completed || image->is_measured;
    RecordCopy copy = record_copy_begin(image->record, writer->out);
    while (record_copy_next(&copy)) {
        size_t axis = span_is(copy.key, "height");
        has_name |= span_is(copy.key, "file_name");
        if (span_is(copy.key, "id") && !is_id(writer, copy.value, writer->image_ids[index])) {
            record_copy_replace(&copy);
            put_id(writer, writer->image_ids[index]);
        } else if (image->is_renamed &&
                   (span_is(copy.key, "file_name") || span_is(copy.key, "filename"))) {
            record_copy_replace(&copy);
            put_text(writer, name);
        } else if (span_is(copy.key, side_keys[axis])) {
            has_side[axis] = true;
            if (takes_size && !is_side(copy.value, sides[axis])) {
                record_copy_replace(&copy);
                fprintf(writer->out, "%zu", sides[axis]);
            }
        }
    }
    if (!image->record.length) {
        record_copy_add(&copy, "id");
        put_id(writer, writer->image_ids[index]);
    }
    if (!has_name && (is_completed || image->is_renamed)) {
        record_copy_add(&copy, "file_name");
        put_text(writer, name);
    }
    for (size_t axis = 0; axis < 2; axis++)
        if (!has_side[axis] && sides[axis] && takes_size) {
            record_copy_add(&copy, side_keys[axis]);
            fprintf(writer->out, "%zu", sides[axis]);
        }
    record_copy_end(&copy);
}

static void put_keypoint_names(CocoWriter *writer, Span lines) {
    char *names = strndup(lines.start, lines.length);
    if (!names) {
        fail_out_of_memory(writer->report);
        return;
    }
    for (char *name = names, *end; (end = strchr(name, '\n')); name = end + 1) {
        *end = '\0';
        fputc(name == names ? '[' : ',', writer->out);
        put_text(writer, name);
    }
    fputc(']', writer->out);
    free(names);
}

static void put_bones(Span lines, FILE *out) {
    double from, to;
    fputc('[', out);
    for (size_t i = 0;
         parse_number(take_until(&lines, '\n'), &from) &&
         parse_number(take_until(&lines, '\n'), &to) && is_whole(from) && is_whole(to);
         i++)
        fprintf(out, "%s[%.0f,%.0f]", i ? "," : "", from, to);
    fputc(']', out);
}

static void put_category(CocoWriter *writer, uint32_t number) {
    const BoxSet *set = writer->set;
    const SetClass *own = &set->classes.items[number];
    CocoId id = category_id(set, number);
    RecordCopy copy = record_copy_begin(own->record, writer->out);
    while (record_copy_next(&copy))
        if (span_is(copy.key, "id") && !is_id(writer, copy.value, id)) {
            record_copy_replace(&copy);
            put_id(writer, id);
        }
    if (!own->record.length) {
        record_copy_add(&copy, "id");
        put_id(writer, id);
        record_copy_add(&copy, "name");
        put_text(writer, title_or_object(set, number));
    }
    if (!own->record.length && own->keypoint_names != NO_NAME) {
        record_copy_add(&copy, "keypoints");
        put_keypoint_names(writer, names_text(&set->names, own->keypoint_names));
    }
    if (!own->record.length && own->bones != NO_NAME) {
        record_copy_add(&copy, "skeleton");
        put_bones(names_text(&set->names, own->bones), writer->out);
    }
    record_copy_end(&copy);
}

static void put_old_record(CocoWriter *writer, Span record, size_t *count) {
    if (!record.length)
        return;
    if ((*count)++)
        fputc_unlocked(',', writer->out);
    fwrite_unlocked(record.start, 1, record.length, writer->out);
}

// Copies the records of the entries that the set does not replace, and returns their number.
static size_t put_old_records(CocoWriter *writer, CocoSection section) {
    const BoxList *old = writer->old;
    const CocoText *text = old->coco;
    size_t count = 0;
    for (size_t i = 0; section == COCO_IMAGES && i < old->entries.count; i++)
        if (!writer->is_replaced[i])
            put_old_record(writer, old->entries.items[i].record, &count);
    for (size_t i = 0; section == COCO_ANNOTATIONS && i < old->boxes.count; i++)
        if (!writer->is_replaced[old->boxes.items[i].entry])
            put_old_record(writer, text->annotations.items[i], &count);
    for (size_t i = 0; section == COCO_ANNOTATIONS && i < text->boxless.count; i++)
        if (!writer->is_replaced[text->boxless.items[i].entry])
            put_old_record(writer, text->boxless.items[i].record, &count);
    return count;
}

static void put_item(CocoWriter *writer, CocoSection section, Item item) {
    const BoxSet *set = writer->set;
    if (section == COCO_IMAGES) {
        put_image(writer, item.index);
    } else if (section == COCO_CATEGORIES) {
        put_category(writer, set->class_order[item.index]);
    } else if (writer->copies_annotations) {
        put_old_record(writer, set->records.items[item.index].text, &(size_t){0});
    } else if (item.image == BOXLESS) {
        put_boxless(writer, &set->boxless.items[item.index]);
    } else {
        const SetImage *image = &set->images.items[item.image];
        put_annotation(writer, image, boxes_of(set, image) + item.index);
    }
}

// A conversion goes through its files from start to end, and so need not keep their pages.
static void give_back_pages(CocoWriter *writer, size_t position) {
    if (!writer->set->is_conversion || position == SIZE_MAX)
        return;
    const CocoText *file = writer->set->files.items[position >> OFFSET_BITS];
    if (file->mapping)
        mapped_walk_to(&writer->walk, (const uint8_t *)file->text.start +
                                          (position & (((size_t)1 << OFFSET_BITS) - 1)));
}

// `before` is written first, unless `is_optional` and the list is empty, when nothing is.
static void put_section(CocoWriter *writer, CocoSection section, const char *before,
                        bool is_optional) {
    static void (*const list[])(CocoWriter *, Items *) = {list_images, list_annotations,
                                                          list_categories};
    Items items = {0};
    list[section](writer, &items);
    if (items.count && (writer->set->is_conversion || section == COCO_CATEGORIES))
        qsort(items.items, items.count, sizeof *items.items, compare_items);
    if (items.count || !is_optional) {
        fprintf(writer->out, "%s[", before);
        size_t count = writer->old ? put_old_records(writer, section) : 0;
        for (size_t i = 0; i < items.count && !failed(writer->report); i++) {
            if (count++)
                fputc_unlocked(',', writer->out);
            give_back_pages(writer, items.items[i].position);
            put_item(writer, section, items.items[i]);
        }
        fputc(']', writer->out);
    }
    free(items.items);
}

// The members at the top of the files, each from the first file that has it.
typedef struct {
    Names keys;
    ARRAY_OF(Span) values;
} TopMembers;

static void add_members(CocoWriter *writer, TopMembers *top, const CocoText *file) {
    for (size_t i = 0; i < file->members.count && !failed(writer->report); i++) {
        CocoMember member = file->members.items[i];
        uint32_t number = names_add(&top->keys, member.key, writer->report);
        if (number == top->values.count)
            (void)ARRAY_APPEND(top->values, member.value, writer->report);
        else if (number != NO_NAME && coco_section_of(member.key) == COCO_NO_SECTION &&
                 !same_span(member.value, top->values.items[number]))
            add_warning(writer->report,
                        "the files differ in \"%.*s\", and COCO can hold only the first",
                        QUOTED(member.key));
    }
}

static void put_members(CocoWriter *writer, const TopMembers *top) {
    FILE *out = writer->out;
    // pycocotools wants "info" when it loads results.
    bool adds_info = !writer->adds_nothing && names_find(&top->keys, span_of("info")) == NO_NAME;
    fputs(adds_info ? "{\"info\":{}" : "{", out);
    for (uint32_t i = 0; i < top->values.count; i++) {
        Span key = names_text(&top->keys, i), value = top->values.items[i];
        fprintf(out, "%s\"%s\":", i || adds_info ? "," : "", key.start);
        if (coco_section_of(key) == COCO_NO_SECTION)
            fwrite(value.start, 1, value.length, out);
        else
            put_section(writer, coco_section_of(key), "", false);
    }
    for (CocoSection section = 0; section < COCO_SECTION_COUNT; section++) {
        char before[32];
        snprintf(before, sizeof before, ",\"%s\":", coco_section_names[section]);
        if (names_find(&top->keys, span_of(coco_section_names[section])) == NO_NAME)
            put_section(writer, section, before, writer->adds_nothing);
    }
    fputc('}', out);
}

// The images' files go first, since only their order is certain.
static void put_object(CocoWriter *writer) {
    const BoxSet *set = writer->set;
    TopMembers top = {0};
    for (size_t i = 0; i < set->images.count; i++)
        if (set->images.items[i].file != NO_NAME &&
            (i == 0 || set->images.items[i].file != set->images.items[i - 1].file))
            add_members(writer, &top, set->files.items[set->images.items[i].file]);
    for (size_t i = 0; i < set->files.count; i++)
        add_members(writer, &top, set->files.items[i]);
    writer->adds_nothing = set->is_conversion && top.values.count;
    if (!failed(writer->report))
        put_members(writer, &top);
    names_release(&top.keys);
    free(top.values.items);
}

static bool holds_only_results(const BoxSet *set) {
    bool are_results = set->files.count;
    for (size_t i = 0; i < set->files.count; i++)
        are_results &= set->files.items[i]->is_results;
    for (size_t i = 0; i < set->images.count; i++)
        are_results &= set->images.items[i].file != NO_NAME || !set->images.items[i].box_count;
    return are_results;
}

static bool only_copies_annotations(const BoxSet *set) {
    bool copies = set->is_conversion && set->files.count == 1 && !set->omits_shapes;
    for (const SetImage *image = set->images.items;
         copies && image < set->images.items + set->images.count; image++)
        copies = image->source == 0 && image->id != NO_NAME && !image->is_renamed;
    // Another source may have added its boxes to those images.
    for (size_t i = 0; copies && i < set->boxes.count; i++)
        copies = set->boxes.items[i].record;
    return copies;
}

bool write_coco(const BoxSet *set, const BoxList *old, const bool *is_replaced, FILE *out,
                Report *report) {
    CocoWriter writer = {.set = set,
                         .old = old,
                         .is_replaced = is_replaced,
                         .out = out,
                         .report = report,
                         .is_results = holds_only_results(set),
                         .copies_annotations = only_copies_annotations(set)};
    if (choose_ids(&writer) && writer.is_results)
        put_section(&writer, COCO_ANNOTATIONS, "", false);
    else if (!failed(report))
        put_object(&writer);
    fputc('\n', out);
    for (size_t i = 0; i < set->files.count; i++)
        if (coco_text_is_cut_short(set->files.items[i]))
            fail(report,
                 "a COCO file was cut short while its fields were copied; run the command again");
    if (writer.clashes && !failed(report))
        log_message(LOG_NOTICE, "%zu %s changed, since an earlier file had the same",
                    writer.clashes, writer.clashes == 1 ? "id was" : "ids were");
    free(writer.image_ids);
    free(writer.scratch.items);
    names_map_release(&writer.file_of_annotation_id);
    return !failed(report);
}
