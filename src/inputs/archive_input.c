#include "inputs/archive_input.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "archive/names.h"
#include "base/log.h"
#include "codec/geo/sidecar_names.h"
#include "codec/recognise.h"
#include "inputs/slide_files.h"

bool archive_input_open(ArchiveInput *images, Report *report) {
    const Request *request = &images->job->request;
    SampleReader *reader = &images->reader;
    reader->path = images->archive->path;
    reader->mask_field = request->masks_are_fields ? request->masks : NULL;
    reader->dropped_fields = request->dropped_fields;
    reader->keeps_others = !reader->only_lists && (writes_tars(request) || request->keeps_results);
    reader->archive = archive_open(reader->path, head_of_standard_input(images->gathered), report);
    return reader->archive != NULL;
}

void archive_input_close(ArchiveInput *images) {
    sample_release(images->sample);
    archive_close(images->reader.archive);
    names_release(&images->image_keys);
    names_release(&images->stray_keys);
    names_release(&images->stray_sidecar_keys);
    names_release(&images->members_of_slides);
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
    return by_path || by_name ||
           (!images->archive->is_filtered &&
            !(names_count(&images->members_of_slides) &&
              is_file_of_slide(member->header.name, &images->members_of_slides)));
}

static void search_for_slides(ArchiveInput *images, Report *report) {
    Report own = {0};
    bool are_known =
        !is_read_only_once(images->archive) &&
        list_members_of_slides(images->archive->path, &images->members_of_slides, &own);
    images->slides = are_known ? SLIDES_KNOWN : SLIDES_UNKNOWN;
    pass_on_failure_of_system(&own, report);
}

// A caption or a class shows that an image is a data set's, where a slide's pictures stand alone.
static bool is_annotated(const Sample *sample) {
    for (size_t i = 0; i < sample->members.count; i++) {
        const Member *member = &sample->members.items[i];
        if (member->role != MEMBER_IMAGE && !may_be_sidecar(member->path))
            return true;
    }
    return false;
}

// The picture of a slide's label may have any name, and may come before the index that says what it
// is. The search reads all of the archive's headers, which the shards of a data set are spared.
static void guard_labels(ArchiveInput *images, Report *report) {
    Member *first = images->sample->members.items, *end = first + images->sample->members.count;
    if (images->slides == SLIDES_UNSEARCHED && images->sample->has_image &&
        !is_annotated(images->sample))
        search_for_slides(images, report);
    for (Member *member = first; member < end && !failed(report); member++) {
        const char *name = member->header.name;
        if (member->role != MEMBER_IMAGE || !(is_slide_index(name) || is_named_like_label(name)))
            continue;
        if (images->slides == SLIDES_UNSEARCHED)
            search_for_slides(images, report);
        if (images->slides == SLIDES_KNOWN || member->fault)
            continue;
        if (is_slide_index(name))
            fail(report, "%s is a slide of many files; unpack the archive first%s", name,
                 images->image_count
                     ? ", and delete the results so far, since one may show its label"
                     : "");
        else if (
            !(member->fault = strdup(
                  "it may show the label of a slide, which can be checked only if the archive is a whole file; save or unpack the archive first")))
            fail_out_of_memory(report);
    }
}

// Two images that differ only in their extensions would share an output, and the later one fails.
static void refuse_twin(const ArchiveInput *images, Member *member, Report *report) {
    const char *name = member->header.name;
    size_t stem = (size_t)(path_suffix(member->path) - member->path);
    for (const Member *earlier = images->sample->members.items; earlier < member && !member->fault;
         earlier++) {
        if (path_suffix(earlier->path) != earlier->path + stem ||
            strncmp(earlier->path, member->path, stem) != 0 || !is_wanted(images, earlier))
            continue;
        if (strcmp(earlier->path, member->path) == 0)
            member->fault = strdup(
                "the archive has two members of this name, and only the first is read; unpack it and pack it again");
        else if (asprintf(
                     &member->fault,
                     "it would share an output with %s; if it is that image's mask, add --masks %s",
                     earlier->header.name, end_of_numbered_key(name) + 1) < 0)
            member->fault = NULL;
        if (!member->fault)
            fail_out_of_memory(report);
    }
}

// tar and zip pack a folder in no particular order, which parts images from their captions.
static void note_key(ArchiveInput *images, const Member *member, const char *end, bool is_stray,
                     Report *report) {
    const char *name = member->header.name;
    Span key = span_between(name, end);
    Names *own = is_stray ? &images->stray_keys : &images->image_keys;
    // Images that go to files of their own need not follow one another.
    bool meets_image =
        (is_stray || (images->reader.keeps_others && !images->sample->has_unrelated_images)) &&
        names_find(&images->image_keys, key) != NO_NAME;
    if (meets_image || (!is_stray && names_find(&images->stray_keys, key) != NO_NAME))
        fail(
            report,
            "%s does not follow the other members with its key, so they are not one sample; pack them in the order of their names, as `tar --sort=name` does",
            name);
    else if (names_count(own) < MAX_REMEMBERED_KEYS)
        names_add(own, key, report);
}

static void note_stray(ArchiveInput *images, const Member *member, Report *report) {
    const char *name = member->header.name;
    if (!images->stray_count++)
        snprintf(images->first_stray, sizeof images->first_stray, "%s", name);
    if (!*images->first_unread_picture && is_foreign_extension(path_extension(name)))
        snprintf(images->first_unread_picture, sizeof images->first_unread_picture, "%s", name);
    if (is_needed_by_image(&images->reader, member))
        note_key(images, member, end_of_numbered_key(name), true, report);
    if (has_sidecar_ending(name) && may_be_sidecar(name) &&
        names_count(&images->stray_sidecar_keys) < MAX_REMEMBERED_KEYS)
        names_add(&images->stray_sidecar_keys,
                  in_lower_case(span_between(name, end_of_numbered_key(name)), (char[PATH_MAX]){0}),
                  report);
}

// MAP.TIF and map.tfw are two samples, but GDAL takes them for an image and its world file.
static void check_stray_sidecars(const ArchiveInput *images, Report *report) {
    if (!names_count(&images->stray_sidecar_keys) || !job_gives_images(images->job) ||
        images->job->request.read.wants_only_pixels || images->reader.only_lists)
        return;
    char room[PATH_MAX];
    for (uint32_t i = 0; i < names_count(&images->image_keys) && !failed(report); i++) {
        Span key = names_text(&images->image_keys, i);
        if (names_find(&images->stray_sidecar_keys, in_lower_case(key, room)) != NO_NAME)
            fail(
                report,
                "the image %s and its sidecar differ in the case of their names, so the sidecar is not read; unpack the archive first",
                key.start);
    }
}

static void note_sample(ArchiveInput *images, Report *report) {
    const Sample *sample = images->sample;
    const Member *first = sample->members.items, *end = first + sample->members.count;
    bool is_one_thing = sample->has_image && !sample->has_unrelated_images;
    if (is_one_thing && !sample->continues_key)
        note_key(images, first, end_of_key(first->header.name), false, report);
    for (const Member *member = first; member < end && !is_one_thing; member++)
        if (member->role == MEMBER_IMAGE) {
            note_key(images, member, end_of_key(member->header.name), false, report);
            note_key(images, member, end_of_numbered_key(member->header.name), false, report);
        } else if (!member->owner_length) {
            note_stray(images, member, report);
        }
}

// The image that is likeliest to be a mask is a PNG with a field of its own.
static void tell_of_several_images(const ArchiveInput *images) {
    const Sample *sample = images->sample;
    const Member *example = NULL;
    int best = -1;
    for (size_t i = 0; i < sample->members.count; i++) {
        const Member *member = &sample->members.items[i];
        const char *name = member->header.name;
        int likelihood = 2 * (end_of_key(name) != path_suffix(name)) + has_field_among(name, "png");
        if (member->role == MEMBER_IMAGE && likelihood >= best)
            example = member, best = likelihood;
    }
    if (!example || atomic_exchange(&images->told->of_several_images, true))
        return;
    const Request *request = &images->job->request;
    log_about(
        LOG_WARNING, example->path,
        "samples such as this one have several images, which are each treated as a picture%s%s%s",
        writes_tars(request) ? " and become samples of their own" : "",
        request->masks ? "" : "; if this is a label mask, add --masks ",
        request->masks ? "" : end_of_numbered_key(example->header.name) + 1);
}

static void tell_of_sample(const ArchiveInput *images) {
    const Sample *sample = images->sample;
    Told *told = images->told;
    if (!told || !sample->has_image || !job_gives_images(images->job))
        return;
    if (sample->has_several_images && !sample->has_unrelated_images && !told->of_several_images)
        tell_of_several_images(images);
    for (size_t i = 0;
         i < sample->members.count && !images->reader.keeps_others && !told->of_unwritten_members;
         i++) {
        const Member *member = &sample->members.items[i];
        if (member->role == MEMBER_OTHER && !may_be_sidecar(member->path) &&
            !atomic_exchange(&told->of_unwritten_members, true))
            log_about(
                LOG_WARNING, member->path,
                "members such as this one are not written, since they are not images; end -o with .tar to keep them");
    }
}

static void tell_of_strays(const ArchiveInput *images, Report *report) {
    if (!images->image_count && !images->archive->is_filtered)
        add_warning(report, "there are no images in this archive");
    if (images->stray_count && (images->reader.keeps_others || !images->image_count))
        add_warning(report, "%zu of its members, such as %s, belong to no image and are left out",
                    images->stray_count, images->first_stray);
    else if (*images->first_unread_picture)
        add_warning(
            report,
            "%s and the other members in its format are passed over, since that format is not read",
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
                if (!images->archive->is_filtered)
                    guard_labels(images, report);
                tell_of_sample(images);
                continue;
            }
            check_stray_sidecars(images, report);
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
    const Sample *sample = images->sample;
    return (Input){.path = member->path,
                   .relative_offset = (uint32_t)(member->header.name - member->path),
                   .is_member = true,
                   .owns_key = !sample->has_several_images && !sample->has_unrelated_images,
                   .is_view = sample->has_several_images && !sample->has_unrelated_images};
}

const Member *mask_in_sample(const Sample *sample, const Member *image, const char *field,
                             Report *report) {
    const Member *mask = NULL;
    for (size_t i = 0; sample && i < sample->members.count; i++) {
        const Member *member = &sample->members.items[i];
        if (member->role != MEMBER_MASK || !goes_with(sample, member, image))
            continue;
        if (mask)
            fail(report, "its sample has two masks");
        mask = member;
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
