#include "inputs/companions.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/geometry.h"
#include "archive/names.h"
#include "base/file.h"

// A set of kinds has a bit for each of these.
static const char *const endings[] = {".caption", ".cls", ".json", ".txt", ".xml"};

enum {
    ALL_KINDS = (1 << COUNT_OF(endings)) - 1,
    // For fewer inputs, trying each name costs less than listing a large folder might.
    MIN_INPUTS_TO_LIST = 64,
};

static uint32_t kinds_in_folder(const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries)
        return ALL_KINDS;
    uint32_t kinds = 0;
    for (const struct dirent *entry; errno = 0, (entry = readdir(entries));)
        for (size_t i = 0; i < COUNT_OF(endings); i++)
            kinds |= (uint32_t)(strcmp(path_suffix(entry->d_name), endings[i]) == 0) << i;
    kinds = errno ? ALL_KINDS : kinds;
    closedir(entries);
    return kinds;
}

bool note_companions(const Job *job, InputList *inputs, Report *report) {
    if (!writes_tars(&job->request))
        return true;
    NamesMap folders = {0};
    for (Input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        char folder[PATH_MAX];
        if (!input->path || input->is_archive || is_standard_stream(input->path))
            continue;
        uint32_t *kinds = names_map_at(&folders, span_of(folder_of(input->path, folder)), report);
        if (!kinds)
            break;
        if (*kinds == NO_NAME)
            *kinds = inputs->count < MIN_INPUTS_TO_LIST ? ALL_KINDS : kinds_in_folder(folder);
        input->companion_kinds = *kinds & ALL_KINDS;
    }
    names_map_release(&folders);
    return !failed(report);
}

// Returns false also if there is no such file.
static bool read_companion(Member *member, Report *report) {
    struct stat status;
    int descriptor = open(member->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno != ENOENT && errno != ENAMETOOLONG && errno != ENOTDIR &&
               fail_at(blame_system(report), member->path, 0, "cannot open: %m");
    bool is_file = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    if (is_file && status.st_size > MAX_MEMBER_BYTES)
        fail_at(report, member->path, 0,
                "it is too large to go into a tar with its image; add --drop-fields %s",
                path_extension(member->path));
    else if (is_file && (member->bytes = array_of_zeros((size_t)status.st_size + 1, 1, report))) {
        ssize_t size = read_fully(descriptor, member->bytes, (size_t)status.st_size, 0);
        if (size < 0)
            fail_at(blame_system(report), member->path, 0, "cannot read: %m");
        member->header.size = (size_t)size;
    }
    close(descriptor);
    return is_file && !failed(report);
}

// A run that is given boxes sees to them itself, and they often lie beside the images.
static bool is_box_file(const Job *job, const Member *member) {
    return job->declared.boxes.first && !has_field_among(member->path, job->request.kept_fields) &&
           (!member->header.size || geometry_in(member, 0, 0) != HOLDS_NO_GEOMETRY);
}

static void add_member(const Job *job, Sample *sample, const char *image, const char *ending,
                       Report *report) {
    bool is_image = !sample->members.count;
    Member member = {.role = is_image ? MEMBER_IMAGE : MEMBER_OTHER,
                     .owner_length = (size_t)(path_suffix(image) - image)};
    if (asprintf(&member.path, "%.*s%s", (int)member.owner_length, image, ending) < 0) {
        fail_out_of_memory(report);
        return;
    }
    member.header.name = member.path;
    bool is_wanted = is_image || (!has_field_among(member.path, job->request.dropped_fields) &&
                                  read_companion(&member, report) && !is_box_file(job, &member));
    if (!is_wanted || !ARRAY_APPEND(sample->members, member, report)) {
        free(member.path);
        free(member.bytes);
    }
}

Sample *read_companions(const Job *job, const Input *input, Report *report) {
    Sample *sample = input->companion_kinds && *path_suffix(input->path)
                         ? array_of_zeros(1, sizeof *sample, report)
                         : NULL;
    if (!sample)
        return NULL;
    sample->users = 1;
    add_member(job, sample, input->path, path_suffix(input->path), report);
    for (size_t i = 0; i < COUNT_OF(endings) && !failed(report); i++)
        if (input->companion_kinds >> i & 1)
            add_member(job, sample, input->path, endings[i], report);
    if (!failed(report))
        return sample;
    sample_release(sample);
    return NULL;
}
