#include "archive/sample.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "archive/names.h"
#include "codec/codec.h"
#include "codec/geo/sidecar_names.h"

enum {
    // Frames that are named as in clip.0001.png all share a key. They are given out in several
    // samples, so that they are not all held at once. Such a sample ends with the members of
    // the image that bring it to this many.
    FULL_SAMPLE_MEMBERS = 256,
    // Unless members have to go with all its images, it also ends after this many bytes.
    FULL_SAMPLE_BYTES = 16 << 20,
};

const char *ending_of(const Member *member) {
    const char *name = member->header.name;
    return member->owner_length ? name + member->owner_length : end_of_key(name);
}

static size_t stem_length(const Member *image) {
    return (size_t)(path_suffix(image->header.name) - image->header.name);
}

static bool is_named_after(const Member *member, const Member *image, size_t stem) {
    return strncmp(member->header.name, image->header.name, stem + 1) == 0;
}

static bool is_owned_by(const Member *member, const Member *image) {
    return member->owner_length == stem_length(image) &&
           is_named_after(member, image, member->owner_length);
}

// An image's own member, such as a.left.txt, takes the place of the shared a.txt.
bool goes_with(const Sample *sample, const Member *member, const Member *image) {
    if (member->owner_length || sample->has_unrelated_images)
        return is_owned_by(member, image);
    for (size_t i = 0; i < sample->members.count && sample->has_several_images; i++) {
        const Member *own = &sample->members.items[i];
        if (own->owner_length && is_owned_by(own, image) &&
            strcasecmp(ending_of(own), ending_of(member)) == 0)
            return false;
    }
    return true;
}

bool check_member(const Member *member, Report *report) {
    if (!member->fault)
        return true;
    if (member->is_fault_of_system)
        blame_system(report);
    // A report is about the image or its mask already.
    return member->role == MEMBER_OTHER ? fail_at(report, member->path, 0, "%s", member->fault)
                                        : fail(report, "%s", member->fault);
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
        reader->has_next = !reader->is_at_end && *path_name(reader->next.name) != '.' &&
                           !has_field_among(reader->next.name, reader->dropped_fields);
    }
    return reader->has_next;
}

// `member` has a tidy path, and `next` is as the archive has it.
static bool have_one_key(const char *member, const char *next) {
    char tidy[PATH_MAX];
    snprintf(tidy, sizeof tidy, "%s", relative_member_path(next));
    tidy_member_path(tidy);
    ptrdiff_t length = end_of_key(member) - member;
    return end_of_key(tidy) - tidy == length && memcmp(member, tidy, (size_t)length) == 0;
}

static bool is_field(const char *ending, const char *field) {
    return *ending && strcasecmp(ending + 1, field) == 0;
}

static MemberRole role_of(const SampleReader *reader, const Member *member) {
    const char *name = member->header.name;
    if (reader->mask_field && (is_field(end_of_key(name), reader->mask_field) ||
                               is_field(end_of_numbered_key(name), reader->mask_field)))
        return MEMBER_MASK;
    return codec_for_extension(path_extension(member->path)) ? MEMBER_IMAGE : MEMBER_OTHER;
}

static bool is_array(const Member *member) {
    return strcasecmp(path_extension(member->path), "npy") == 0;
}

bool is_needed_by_image(const SampleReader *reader, const Member *member) {
    return reader->keeps_others || member->role == MEMBER_MASK || may_be_sidecar(member->path);
}

// `own` is for what costs only the member, and `report` for what ends the archive.
static void take_bytes(SampleReader *reader, Sample *sample, Member *member, Report *own,
                       Report *report) {
    const MemberHeader *header = &member->header;
    bool is_other = member->role == MEMBER_OTHER || (is_array(member) && reader->keeps_others);
    size_t held = is_other ? sample->other_bytes : 0;
    bool is_short_of_memory = reader->max_member_bytes < MAX_MEMBER_BYTES;
    if (leads_upward(header->name))
        fail(own, "its name leads out of the archive, so it is not read");
    else if (!header->is_file)
        fail(
            own,
            "it is a link or a device, which is not followed; to pack the file itself, use `tar --dereference --hard-dereference`");
    else if (header->size > reader->max_member_bytes - min_size(held, reader->max_member_bytes))
        // Passing over a member of a compressed tar would take as long as reading it.
        fail(!header->can_be_read_late ? report
             : is_short_of_memory      ? blame_system(own)
                                       : own,
             "%s has %zu bytes, but %s at most %zu%s; unpack it", header->name, header->size,
             is_other ? "the members beside an image may have" : "a member may have",
             reader->max_member_bytes,
             is_short_of_memory ? " with this much memory for each thread" : "");
    else if (reader->only_lists || (header->can_be_read_late && !is_other))
        return;
    else if (!(member->bytes = malloc(header->size + 1)))
        fail_out_of_memory(report);
    else if (archive_read_now(reader->archive, header, member->bytes, own)) {
        member->bytes[header->size] = 0;
        sample->held_bytes += header->size;
        sample->other_bytes += is_other ? header->size : 0;
    }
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
    char *name = member.path + strlen(reader->path) + 1;
    tidy_member_path(name);
    member.header.name = name;
    member.role = role_of(reader, &member);
    Report own;
    report_clear(&own);
    if (member.role == MEMBER_IMAGE || is_needed_by_image(reader, &member))
        take_bytes(reader, sample, &member, &own, report);
    if (failed(&own) && !(member.fault = strdup(own.cause)))
        fail_out_of_memory(report);
    sample->may_have_sidecars |= member.role == MEMBER_OTHER && may_be_sidecar(member.path);
    member.is_fault_of_system = own.blames_system;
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

// Whether a sample of several images is full, and the next member starts those of another image.
static bool should_end(const SampleReader *reader, const Sample *sample) {
    bool must_stay_whole = reader->keeps_others || reader->mask_field;
    if (sample->members.count < FULL_SAMPLE_MEMBERS &&
        sample->held_bytes < (must_stay_whole ? reader->max_member_bytes : FULL_SAMPLE_BYTES))
        return false;
    const char *last = path_name(sample->members.items[sample->members.count - 1].header.name);
    const char *next = path_name(reader->next.name), *end = end_of_numbered_key(next);
    return end == end_of_key(next) ? codec_for_extension(path_extension(next)) != NULL
                                   : strncmp(last, next, (size_t)(end - next) + 1) != 0;
}

static bool is_numbered(const Member *member) {
    return end_of_numbered_key(member->header.name) != end_of_key(member->header.name);
}

static void find_owners(Sample *sample) {
    Member *first = sample->members.items, *end = first + sample->members.count;
    for (const Member *image = first; image < end; image++) {
        size_t stem = image->role == MEMBER_IMAGE ? stem_length(image) : 0;
        if (image->header.name + stem <= end_of_key(image->header.name))
            continue;
        for (Member *member = first; member < end; member++)
            if (member->role != MEMBER_IMAGE && is_named_after(member, image, stem))
                member->owner_length = max_size(member->owner_length, stem);
    }
}

// Dots belong to the images' names if no member is named after the key alone, and the images are
// numbered, or the only one has members that are named after it. Otherwise they start fields.
static void settle_owners(Sample *sample) {
    Member *first = sample->members.items, *end = first + sample->members.count;
    bool are_numbered = true, has_shared = false, has_owned = false;
    find_owners(sample);
    for (const Member *member = first; member < end; member++)
        if (member->role == MEMBER_IMAGE)
            are_numbered &= is_numbered(member);
        else if (member->owner_length)
            has_owned |= !may_be_sidecar(member->path);
        else
            has_shared |= !is_numbered(member);
    sample->has_unrelated_images = sample->has_image && !has_shared &&
                                   (are_numbered || (has_owned && !sample->has_several_images));
    if (!sample->has_several_images && !sample->has_unrelated_images)
        for (Member *member = first; member < end; member++)
            member->owner_length = 0;
}

// A member that is meant for all images of a key cannot reach those in another sample.
static void check_part_of_key(const SampleReader *reader, const Sample *sample, Report *report) {
    for (size_t i = 0; i < sample->members.count && !failed(report); i++) {
        const Member *member = &sample->members.items[i];
        if (member->role != MEMBER_IMAGE && is_needed_by_image(reader, member) &&
            !member->owner_length && !is_numbered(member))
            fail(
                report,
                "%s belongs to more images than a sample can hold, which is %d members or %zu MiB; give those images keys of their own, without a dot before the extension",
                member->header.name, FULL_SAMPLE_MEMBERS, reader->max_member_bytes >> 20);
    }
}

// The reader has a header for the sample.
static void fill_sample(SampleReader *reader, Sample *sample, Report *report) {
    size_t images = 0;
    sample->continues_key = reader->continues_key;
    do {
        images += take_member(reader, sample, report);
        reader->continues_key = !failed(report) && read_ahead(reader, report) &&
                                have_one_key(sample->members.items->header.name, reader->next.name);
    } while (reader->continues_key && !(images > 1 && should_end(reader, sample)));
    images = settle_roles(sample);
    bool is_part_of_key = sample->continues_key || reader->continues_key;
    sample->has_image = images > 0;
    sample->has_several_images = images > 1 || is_part_of_key;
    settle_owners(sample);
    if (is_part_of_key)
        check_part_of_key(reader, sample, report);
}

Sample *read_sample(SampleReader *reader, Report *report) {
    Sample *sample = !failed(report) && read_ahead(reader, report)
                         ? array_of_zeros(1, sizeof *sample, report)
                         : NULL;
    if (!sample)
        return NULL;
    sample->users = 1;
    sample->archive = reader->archive;
    fill_sample(reader, sample, report);
    if (!failed(report))
        return sample;
    sample_release(sample);
    return NULL;
}
