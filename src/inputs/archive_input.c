#include "inputs/archive_input.h"

#include <sys/stat.h>

#include "archive/names.h"
#include "codec/recognise.h"

bool archive_input_open(ArchiveInput *images, Report *report) {
    const Request *request = &images->job->request;
    SampleReader *reader = &images->reader;
    reader->path = images->archive->path;
    reader->mask_field = request->masks_are_fields ? request->masks : NULL;
    reader->keeps_others =
        !reader->only_lists && request->packing && request->packing != PACKING_STACK;
    reader->archive = archive_open(reader->path, head_of_standard_input(images->gathered), report);
    return reader->archive != NULL;
}

void archive_input_close(ArchiveInput *images) {
    sample_release(images->sample);
    archive_close(images->reader.archive);
    names_release(&images->image_keys);
    names_release(&images->stray_keys);
}

static bool is_named(const Gathered *gathered, const char *name) {
    uint32_t number = names_find(&gathered->members, span_of(name));
    if (number != NO_NAME)
        gathered->is_member_found[number] = true;
    return number != NO_NAME;
}

static bool is_wanted(const ArchiveInput *images, const Member *member) {
    if (member->role != MEMBER_IMAGE)
        return false;
    bool by_path = is_named(images->gathered, member->path),
         by_name = is_named(images->gathered, member->header.name);
    return by_path || by_name || !images->archive->is_filtered;
}

// Two images that differ only in their extensions would share an output, and the later one fails.
static void refuse_twin(const ArchiveInput *images, Member *member, Report *report) {
    size_t stem = (size_t)(path_suffix(member->path) - member->path);
    for (const Member *earlier = images->sample->members.items; earlier < member && !member->fault;
         earlier++)
        if (path_suffix(earlier->path) == earlier->path + stem &&
            strncmp(earlier->path, member->path, stem) == 0 && is_wanted(images, earlier) &&
            asprintf(&member->fault,
                     "it would share an output with %s; if it is that image's mask, add --masks %s",
                     earlier->header.name, field_of(member)) < 0) {
            member->fault = NULL;
            fail_out_of_memory(report);
        }
}

// Returns a member of the sample that an image would need, or NULL.
static const Member *note_strays(ArchiveInput *images, const Sample *sample) {
    const Member *needed = NULL;
    for (const Member *member = sample->members.items;
         member < sample->members.items + sample->members.count; member++) {
        const char *name = member->header.name;
        if (!images->stray_count++)
            snprintf(images->first_stray, sizeof images->first_stray, "%s", name);
        if (!*images->first_unread_picture && is_foreign_extension(path_extension(name)))
            snprintf(images->first_unread_picture, sizeof images->first_unread_picture, "%s", name);
        if (!needed && is_needed_by_image(&images->reader, member))
            needed = member;
    }
    return needed;
}

// tar and zip pack a folder in no particular order, which parts images from their captions.
static void note_sample(ArchiveInput *images, Report *report) {
    const Sample *sample = images->sample;
    const Member *member = sample->has_image ? sample->members.items : note_strays(images, sample);
    if (!member || sample->continues_key)
        return;
    const char *name = member->header.name;
    Span key = span_between(name, end_of_key(name));
    Names *own = sample->has_image ? &images->image_keys : &images->stray_keys;
    // Images that go to files of their own need not follow one another.
    bool meets_image = (!sample->has_image || images->reader.keeps_others) &&
                       names_find(&images->image_keys, key) != NO_NAME;
    if (meets_image || (sample->has_image && names_find(&images->stray_keys, key) != NO_NAME))
        fail(
            report,
            "%s does not follow the other members with its key, so they are not one sample; pack them in the order of their names, as `tar --sort=name` does",
            name);
    else if (names_count(own) < MAX_REMEMBERED_KEYS)
        names_add(own, key, report);
}

static void tell_of_strays(const ArchiveInput *images, Report *report) {
    if (!images->image_count && !images->archive->is_filtered)
        add_warning(report, "no images in this archive");
    if (images->stray_count && (images->reader.keeps_others || !images->image_count))
        add_warning(report, "%zu of its members, such as %s, belong to no image and are left out",
                    images->stray_count, images->first_stray);
    else if (*images->first_unread_picture)
        add_warning(report, "%s and the like are passed over, since that format is not read",
                    images->first_unread_picture);
}

const Member *next_image(ArchiveInput *images, Report *report) {
    while (!failed(report)) {
        Sample *sample = images->sample;
        if (!sample || images->next_member == sample->members.count) {
            sample_release(sample);
            images->next_member = 0;
            if ((images->sample = read_sample(&images->reader, report))) {
                note_sample(images, report);
                continue;
            }
            if (!failed(report))
                tell_of_strays(images, report);
            break;
        }
        Member *member = &sample->members.items[images->next_member++];
        if (!is_wanted(images, member))
            continue;
        if (sample->has_several_images && job_last_command(images->job)->operation)
            refuse_twin(images, member, report);
        images->image_count++;
        return member;
    }
    return NULL;
}

Input member_as_input(const ArchiveInput *images, const Member *member) {
    return (Input){.path = member->path,
                   .relative_offset = (uint32_t)(member->header.name - member->path),
                   .is_member = true,
                   .owns_key = !images->sample->has_several_images};
}

const Member *mask_in_sample(const Sample *sample, const char *field, Report *report) {
    const Member *mask = NULL;
    for (size_t i = 0; sample && i < sample->members.count; i++) {
        const Member *member = &sample->members.items[i];
        if (member->role == MEMBER_MASK && mask)
            fail(report, "its sample has two masks");
        mask = member->role == MEMBER_MASK ? member : mask;
    }
    if (!mask)
        fail(report, "it has no mask, which would be the member %s of its sample", field);
    return failed(report) ? NULL : mask;
}

bool is_read_only_once(const Input *archive) {
    struct stat status;
    return is_standard_stream(archive->path) ||
           (stat(archive->path, &status) == 0 && !S_ISREG(status.st_mode));
}

static void append_copy(InputList *images, Input input, Report *report) {
    input.page_index = NULL;
    if (input.path && !(input.path = strdup(input.path)))
        fail_out_of_memory(report);
    else
        input_list_append(images, input, report);
}

bool list_images(const Job *job, const Gathered *gathered, InputList *inputs, InputList *images,
                 Report *report) {
    for (Input *input = inputs->items; input < inputs->items + inputs->count && !failed(report);
         input++) {
        if (!input->is_archive) {
            append_copy(images, *input, report);
            continue;
        }
        if (is_read_only_once(input))
            return fail_as(
                report, FAILURE_USAGE,
                "an archive is read twice to match its images with boxes, so it cannot come from a pipe; save it to a file");
        ArchiveInput archive = {
            .job = job,
            .gathered = gathered,
            .archive = input,
            .reader = {.only_lists = true, .max_member_bytes = MAX_MEMBER_BYTES}};
        Report own = {0};
        if (archive_input_open(&archive, &own))
            for (const Member *member; !failed(report) && (member = next_image(&archive, &own));)
                append_copy(images, member_as_input(&archive, member), report);
        input->image_count = (uint32_t)archive.image_count;
        // Without any image, the boxes would be blamed for matching none.
        if (!images->count && input + 1 == inputs->items + inputs->count && failed(&own))
            report_merge(report, &own, input->path);
        archive_input_close(&archive);
    }
    return !failed(report);
}

bool check_members_found(const Gathered *gathered, Report *report) {
    size_t missing = 0;
    const char *example = NULL;
    for (uint32_t i = 0; i < names_count(&gathered->members); i++)
        if (!gathered->is_member_found[i] && !missing++)
            example = names_text(&gathered->members, i).start;
    return !missing ||
           fail_at(report, example, 0,
                   "no archive has an image of this name (%zu of the named members are missing)",
                   missing);
}
