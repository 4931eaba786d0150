#include "loader/record.h"

#include <stdatomic.h>
#include <string.h>
#include <strings.h>

static bool is_field_of(const Sample *sample, const Member *member, const Member *image) {
    return member->role == MEMBER_OTHER && goes_with(sample, member, image);
}

static const char *field_name(const Member *member) {
    const char *ending = ending_of(member);
    return ending + (*ending == '.');
}

static bool is_label(const Member *member) {
    return strcasecmp(field_name(member), "cls") == 0;
}

FieldKinds field_kinds_of(const Sample *sample, const Member *image) {
    FieldKinds kinds = {0};
    for (size_t i = 0; i < sample->members.count; i++)
        if (is_field_of(sample, &sample->members.items[i], image)) {
            kinds.has_any = true;
            kinds.has_label |= is_label(&sample->members.items[i]);
        }
    return kinds;
}

// A class that is given by its name is left to the caller, among the fields.
static void take_label(Record *record, const char *text) {
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    if (end > text && !end[strspn(end, " \t\r\n")])
        record->label = number;
}

// The record, its fields and all their texts are one block.
Record *record_create(const char *name, int64_t index, int64_t label, const Sample *sample,
                      const Member *image, Report *report) {
    size_t members = image ? sample->members.count : 0, fields = 0, bytes = strlen(name) + 1;
    for (size_t i = 0; i < members; i++) {
        const Member *member = &sample->members.items[i];
        if (!is_field_of(sample, member, image))
            continue;
        if (!check_member(member, report))
            return NULL;
        fields++;
        bytes += strlen(field_name(member)) + member->header.size + 2;
    }
    Record *record = malloc(sizeof *record + fields * sizeof(NcvField) + bytes);
    if (!record) {
        fail_out_of_memory(report);
        return NULL;
    }
    char *next = (char *)(record->fields + fields);
    *record = (Record){.users = 1, .name = next, .index = index, .label = label};
    next = stpcpy(next, name) + 1;
    for (size_t i = 0; i < members; i++) {
        const Member *member = &sample->members.items[i];
        if (!is_field_of(sample, member, image))
            continue;
        NcvField *field = &record->fields[record->field_count++];
        *field = (NcvField){.name = next, .size = member->header.size};
        next = stpcpy(next, field_name(member)) + 1;
        field->bytes = memcpy(next, member->bytes, field->size + 1);
        next += field->size + 1;
        if (is_label(member))
            take_label(record, field->bytes);
    }
    return record;
}

void record_release(Record *record) {
    if (!record || --record->users)
        return;
    free(record->boxes.items);
    free(record);
}

StagedSample staged_sample_retain(const StagedSample *sample) {
    sample->record->users++;
    staged_retain(&sample->image);
    staged_retain(&sample->mask);
    return *sample;
}

void staged_sample_release(const StagedSample *sample) {
    record_release(sample->record);
    staged_release(&sample->image);
    staged_release(&sample->mask);
}
