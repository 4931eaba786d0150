#include "archive/sample.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "archive/names.h"
#include "codec/codec.h"

enum {
    // Frames that are named as in clip.0001.png all share a key. They are given out in several
    // samples, so that they are not all held at once.
    MAX_IMAGES_AT_ONCE = 16,
    MAX_BYTES_AT_ONCE = 16 << 20,
};

const char *field_of(const Member *member) {
    const char *dot = end_of_key(member->header.name);
    return *dot ? dot + 1 : dot;
}

void sample_release(Sample *sample) {
    if (!sample || --sample->users)
        return;
    for (Member *member = sample->members.items;
         member < sample->members.items + sample->members.count; member++) {
        free(member->path);
        free(member->bytes);
        free(member->fault);
    }
    free(sample->members.items);
    free(sample);
}

// Hidden files are passed over, as they are in a folder. macOS adds one to each file that it packs.
static bool read_ahead(SampleReader *reader, Report *report) {
    while (!reader->has_next && !reader->is_at_end) {
        reader->is_at_end = !archive_next(reader->archive, &reader->next, report);
        reader->has_next = !reader->is_at_end && *path_name(reader->next.name) != '.';
    }
    return reader->has_next;
}

static bool have_one_key(const char *a, const char *b) {
    ptrdiff_t length = end_of_key(a) - a;
    return end_of_key(b) - b == length && memcmp(a, b, (size_t)length) == 0;
}

static MemberRole role_of(const SampleReader *reader, const Member *member) {
    if (reader->mask_field && strcasecmp(field_of(member), reader->mask_field) == 0)
        return MEMBER_MASK;
    return codec_for_extension(path_extension(member->path)) ? MEMBER_IMAGE : MEMBER_OTHER;
}

static bool is_array(const Member *member) {
    return strcasecmp(path_extension(member->path), "npy") == 0;
}

// `own` is for what costs only the member, and `report` for what ends the archive.
static void take_bytes(SampleReader *reader, Sample *sample, Member *member, Report *own,
                       Report *report) {
    const MemberHeader *header = &member->header;
    bool is_other = member->role == MEMBER_OTHER || (is_array(member) && reader->keeps_others);
    size_t held = is_other ? sample->held_bytes : 0;
    if (leads_upward(header->name))
        fail(own, "its name leads out of the archive, so it is not read");
    else if (!header->is_file)
        fail(
            own,
            "it is a link or a device, which is not followed; pack the file itself, as `tar --dereference --hard-dereference` does");
    else if (header->size > reader->max_member_bytes - min_size(held, reader->max_member_bytes))
        // Passing over a member of a compressed tar would take as long as reading it.
        fail(header->can_be_read_late ? own : report,
             "%s has %zu bytes, but %s at most %zu%s; unpack it", header->name, header->size,
             is_other ? "the members beside an image may have" : "a member may have",
             reader->max_member_bytes,
             reader->max_member_bytes < MAX_MEMBER_BYTES ? " with this much memory for each thread"
                                                         : "");
    else if (reader->only_lists || (header->can_be_read_late && !is_other))
        return;
    else if (!(member->bytes = malloc(header->size + 1)))
        fail_out_of_memory(report);
    else if (archive_read_now(reader->archive, header, member->bytes, own))
        sample->held_bytes += header->size;
}

// Returns whether the member is an image.
static bool take_member(SampleReader *reader, Sample *sample, Report *report) {
    Member member = {.header = reader->next};
    reader->has_next = false;
    if (sample->members.count == MAX_SAMPLE_MEMBERS)
        return fail(report, "more than %d members have the key of %s, which is the limit",
                    MAX_SAMPLE_MEMBERS, member.header.name);
    if (!ARRAY_RESERVE(sample->members, 1, report) ||
        asprintf(&member.path, "%s/%s", reader->path, relative_member_path(member.header.name)) < 0)
        return fail_out_of_memory(report);
    member.header.name = member.path + strlen(reader->path) + 1;
    member.role = role_of(reader, &member);
    Report own;
    own.failure = FAILURE_NONE,
    own.warning_count = 0; // Zeroing all of it for each member would be slow.
    if (member.role != MEMBER_OTHER || reader->keeps_others)
        take_bytes(reader, sample, &member, &own, report);
    if (failed(&own) && !(member.fault = strdup(own.cause)))
        fail_out_of_memory(report);
    sample->members.items[sample->members.count++] = member;
    return member.role == MEMBER_IMAGE;
}

// Beside a picture, an NPY array is taken for an embedding or a label, which must not be resized.
// Returns how many images the sample has.
static size_t settle_roles(Sample *sample) {
    Member *first = sample->members.items, *end = first + sample->members.count;
    size_t pictures = 0, arrays = 0;
    for (const Member *member = first; member < end; member++)
        *(is_array(member) ? &arrays : &pictures) += member->role == MEMBER_IMAGE;
    for (Member *member = first; member < end && pictures; member++)
        if (member->role == MEMBER_IMAGE && is_array(member))
            member->role = MEMBER_OTHER;
    return pictures ? pictures : arrays;
}

// Returns how many images the sample has. The reader has a header for it.
static size_t fill_sample(SampleReader *reader, Sample *sample, Report *report) {
    size_t images = 0;
    bool is_full = false, was_continued = reader->continues_key;
    do {
        images += take_member(reader, sample, report);
        reader->continues_key = !failed(report) && read_ahead(reader, report) &&
                                have_one_key(sample->members.items->header.name,
                                             relative_member_path(reader->next.name));
        is_full = reader->continues_key && images > 1 &&
                  (images >= MAX_IMAGES_AT_ONCE || sample->held_bytes >= MAX_BYTES_AT_ONCE) &&
                  codec_for_extension(path_extension(reader->next.name));
    } while (reader->continues_key && !is_full);
    images = settle_roles(sample);
    sample->has_several_images = images > 1 || was_continued || is_full;
    return images;
}

Sample *read_sample(SampleReader *reader, Report *report) {
    while (!failed(report) && read_ahead(reader, report)) {
        Sample *sample = array_of_zeros(1, sizeof *sample, report);
        if (!sample)
            return NULL;
        sample->users = 1;
        sample->archive = reader->archive;
        if (fill_sample(reader, sample, report) && !failed(report))
            return sample;
        if (!failed(report) && !reader->stray_count)
            snprintf(reader->stray, sizeof reader->stray, "%s", sample->members.items->header.name);
        reader->stray_count += sample->members.count;
        sample_release(sample);
    }
    return NULL;
}
