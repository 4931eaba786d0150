// The ids in a COCO file that is being written.
#include "base/json.h"
#include "rects/formats/coco_writer.h"
#include "rects/formats/number.h"

CocoId take_id(IdCounter *counter) {
    CocoId id = {.number = counter->next};
    counter->next += counter->step;
    return id;
}

// Shards take turns at the numbers above the last one of the files, which they all have read.
static IdCounter counter_after(const BoxSet *set, size_t last) {
    return (IdCounter){.next = last + 1 + set->shard_index, .step = max_size(set->shard_count, 1)};
}

// One file may repeat its own ids. Results refer to a file of their own, so theirs never clash.
static bool claim(CocoWriter *writer, NamesMap *file_of_id, Span id, uint32_t file) {
    if (writer->set->files.count == 1 || writer->is_results)
        return true;
    uint32_t *owner = names_map_at(file_of_id, id, writer->report);
    if (!owner)
        return false;
    *owner = *owner == NO_NAME ? file : *owner;
    writer->clashes += *owner != file;
    return *owner == file;
}

bool choose_ids(CocoWriter *writer) {
    const BoxSet *set = writer->set;
    // A whole run that cuts tiles numbers them from 1, so truth and results that are cut alike
    // still share their ids.
    writer->keeps_ids = !set->keeps_no_ids;
    for (size_t i = 0; i < set->images.count && set->shard_count <= 1 && !writer->old; i++)
        writer->keeps_ids &= !set->images.items[i].is_one_of_several;
    size_t last_image = 0, last_annotation = 0;
    for (size_t i = 0; i < set->files.count && writer->keeps_ids; i++) {
        last_image = max_size(last_image, set->files.items[i]->last_image_id);
        last_annotation = max_size(last_annotation, set->files.items[i]->last_annotation_id);
    }
    IdCounter new_ids = counter_after(set, last_image);
    writer->annotation_ids = counter_after(set, last_annotation);
    writer->image_ids = array_of_zeros(set->images.count, sizeof(CocoId), writer->report);
    NamesMap file_of_id = {0};
    for (size_t i = 0; i < set->images.count && !failed(writer->report); i++) {
        const SetImage *image = &set->images.items[i];
        Span id = image->id == NO_NAME ? span_of("") : names_text(&set->names, image->id);
        CocoId own = {.text = id, .is_quoted = has_quoted_id(image->record)};
        writer->image_ids[i] = id.length && writer->keeps_ids && !image->is_one_of_several &&
                                       claim(writer, &file_of_id, id, image->file)
                                   ? own
                                   : take_id(&new_ids);
    }
    names_map_release(&file_of_id);
    return !failed(writer->report);
}

CocoId category_id(const BoxSet *set, uint32_t class_number) {
    const SetClass *own = &set->classes.items[class_number];
    return own->is_coco_id ? (CocoId){.text = names_text(&set->names, own->key),
                                      .is_quoted = own->has_quoted_id}
                           : (CocoId){.number = own->coco_id};
}

bool keeps_annotation_id(CocoWriter *writer, const SetImage *image, const SetRecord *record,
                         Span value) {
    return writer->keeps_ids && !image->is_one_of_several &&
           (!json_is_text(value) ||
            claim(writer, &writer->file_of_annotation_id, json_unquoted(value), record->file));
}

bool is_id(CocoWriter *writer, Span value, CocoId id) {
    // To a loader "7" is not 7, so files that are merged must agree on one spelling.
    bool is_merged = writer->set->files.count > 1 && !writer->is_results;
    if (!id.text.length || (is_merged && (value.start[0] == '"') != id.is_quoted))
        return false;
    Span text = trimmed(json_text_of(value, &writer->scratch, writer->report));
    double one, other; // A table of floats writes the id 3 as 3.0.
    return same_span(text, id.text) || (span_has(text, '.') && parse_number(text, &one) &&
                                        parse_number(id.text, &other) && one == other);
}

void put_text(CocoWriter *writer, const char *text) {
    if (!json_put_text(text, writer->out))
        fail_out_of_memory(writer->report);
}

void put_id(CocoWriter *writer, CocoId id) {
    if (!id.text.length) {
        fprintf(writer->out, "%zu", id.number);
        return;
    }
    const char *digits = id.text.start + (id.text.start[0] == '-');
    if (!id.is_quoted && *digits && !digits[strspn(digits, "0123456789")] &&
        (*digits != '0' || !digits[1]))
        fputs_unlocked(id.text.start, writer->out);
    else
        put_text(writer, id.text.start);
}
