#include "inputs/inputs.h"

#include <errno.h>
#include <unistd.h>

#include "archive/names.h"
#include "base/file.h"
#include "base/folder_walk.h"
#include "base/log.h"
#include "codec/geo/sidecar_names.h"
#include "codec/recognise.h"
#include "inputs/companions.h"
#include "inputs/mask_folder.h"
#include "inputs/slide_files.h"
#include "rects/match.h"

// How many files or folders of one kind were passed over, and the first of them by name.
typedef struct {
    size_t count;
    char example[PATH_MAX];
} PassedOver;

typedef struct {
    InputList *list;
    Report *report;
    uint32_t relative_offset;
    PassedOver linked_folders, foreign_images, archives;
    bool has_met_sidecar;
    // If this walk is not NULL, it also enters the links to folders that lie directly in its own.
    const FolderWalk *follows_links;
} Gathering;

static bool append_copy(InputList *list, const char *path, Input input, Report *report) {
    input.path = strdup(path);
    return input.path ? input_list_append(list, input, report) : fail_out_of_memory(report);
}

static bool is_image_or_sidecar(const char *name) {
    return has_image_extension(name) || is_foreign_extension(path_extension(name)) ||
           has_sidecar_ending(name) || archive_ending(name);
}

static void visit(void *context, const char *path, Found found) {
    Gathering *gathering = context;
    PassedOver *passed = found == FOUND_LINKED_FOLDER ? &gathering->linked_folders
                         : archive_ending(path)       ? &gathering->archives
                                                      : &gathering->foreign_images;
    if (found == FOUND_LINKED_FOLDER && gathering->follows_links &&
        !strchr(path + gathering->relative_offset, '/'))
        walk_folder(gathering->follows_links, path);
    else if (found == FOUND_UNLISTED_FOLDER)
        append_copy(gathering->list, path, (Input){.folder_error = (int16_t)errno},
                    gathering->report);
    else if (found == FOUND_FILE && has_image_extension(path))
        append_copy(gathering->list, path, (Input){.relative_offset = gathering->relative_offset},
                    gathering->report);
    else if (found == FOUND_FILE && has_sidecar_ending(path))
        gathering->has_met_sidecar = true;
    else if (passed->count++ == 0 || strcmp(path, passed->example) < 0)
        snprintf(passed->example, PATH_MAX, "%s", path);
}

static void warn_of(const PassedOver *passed, const char *reason) {
    char subject[48] = "it is";
    if (passed->count > 1)
        snprintf(subject, sizeof subject, "it and %zu more are", passed->count - 1);
    if (passed->count)
        log_about(LOG_WARNING, passed->example, "%s passed over, since %s", subject, reason);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const Input *)a)->path, ((const Input *)b)->path);
}

typedef enum {
    DEPTH_ONE_FOLDER,
    DEPTH_TREE,
    DEPTH_CLASSES, // This is a tree whose top folders may be links, as in a subset of a data set.
} Depth;

static bool gather_path(const char *path, Depth depth, InputList *list, Report *report) {
    if (!is_folder(path))
        return append_copy(list, path,
                           (Input){.relative_offset = (uint32_t)(path_name(path) - path),
                                   .is_named = true,
                                   .may_have_sidecars = !is_standard_stream(path)},
                           report);
    size_t first = list->count;
    Gathering gathering = {.list = list,
                           .report = report,
                           .relative_offset = (uint32_t)strlen(path) + (*path_name(path) != '\0')};
    bool recursive = depth != DEPTH_ONE_FOLDER;
    FolderWalk walk = {.recursive = recursive,
                       .wants = is_image_or_sidecar,
                       .visit = visit,
                       .context = &gathering,
                       .report = report};
    gathering.follows_links = depth == DEPTH_CLASSES ? &walk : NULL;
    walk_folder(&walk, path);
    if (failed(report) || !leave_out_files_of_slides(list, first, report))
        return false;
    for (size_t i = first; i < list->count; i++)
        list->items[i].may_have_sidecars = gathering.has_met_sidecar;
    warn_of(&gathering.linked_folders,
            "-r follows no links to folders; name the link as an input to have it read");
    // Without this warning, a folder of JPEG and JPEG XL photos would seem to be fully processed.
    warn_of(&gathering.foreign_images, "this format is not read; save such files as PNG");
    const char *archive = gathering.archives.example;
    if (list->count > first)
        qsort(list->items + first, list->count - first, sizeof(Input), compare_paths);
    else if (gathering.archives.count)
        fail_at(
            report, path, 0,
            "no images in this folder, and folders are not searched for archives; name them, as in %.*s*%s",
            (int)(path_name(archive) - archive), archive, archive_ending(archive));
    else if (!gathering.foreign_images.count)
        log_about(LOG_WARNING, path, "no images in this folder%s",
                  recursive ? "" : "; -r looks in the folders below it");
    return !failed(report);
}

// What the user has named so far.
typedef struct {
    const Job *job;
    InputList *list;
    Gathered *gathered;
    Names archives;
    ARRAY_OF(size_t) archive_indices; // Each of the archives has this place in the list.
    bool list_names_members;          // The operands are all archives, so a list chooses from them.
    size_t whole_count; // So many of those archives are still taken whole, until a line chooses.
} Operands;

// A command that only writes boxes takes no archives.
static bool takes_archives(const Job *job) {
    return !job->declared.boxes.output;
}

// An archive that is also named with a member stays one input, and is taken whole.
static bool gather_archive(Operands *operands, Span path, bool is_filtered, Report *report) {
    InputList *list = operands->list;
    uint32_t number = names_add(&operands->archives, path, report);
    if (number == NO_NAME)
        return false;
    Input *earlier = number < operands->archive_indices.count
                         ? &list->items[operands->archive_indices.items[number]]
                         : NULL;
    if (earlier && (is_filtered || earlier->is_filtered)) {
        earlier->is_filtered &= is_filtered;
        return true;
    }
    const char *own = names_text(&operands->archives, number).start;
    return (earlier || ARRAY_APPEND(operands->archive_indices, list->count, report)) &&
           append_copy(list, own,
                       (Input){.relative_offset = (uint32_t)(path_name(own) - own),
                               .is_named = true,
                               .is_archive = true,
                               .is_filtered = is_filtered},
                       report);
}

static void filter_operands(Operands *operands) {
    while (operands->whole_count)
        operands->list->items[--operands->whole_count].is_filtered = true;
}

static bool gather_named(Operands *operands, const char *path, bool is_listed, Report *report) {
    const Job *job = operands->job;
    const char *slash = takes_archives(job) ? slash_after_archive(path) : NULL;
    bool is_archive = !slash && takes_archives(job) && archive_ending(path) && !is_folder(path);
    bool chooses_member = is_listed && operands->list_names_members && !is_archive;
    if (chooses_member)
        filter_operands(operands);
    if (slash)
        return names_add(&operands->gathered->members, span_of(path), report) != NO_NAME &&
               gather_archive(operands, span_between(path, slash), true, report);
    if (is_archive)
        return gather_archive(operands, span_of(path), false, report);
    if (!chooses_member)
        return gather_path(path,
                           job->request.keeps_results ? DEPTH_CLASSES
                           : job->request.recursive   ? DEPTH_TREE
                                                      : DEPTH_ONE_FOLDER,
                           operands->list, report);
    return names_add(&operands->gathered->members, span_of(relative_member_path(path)), report) !=
           NO_NAME;
}

static bool gather_lines(Operands *operands, Bytes text, Report *report) {
    const Job *job = operands->job;
    const char *next = (const char *)text.data, *end = next + text.size;
    if (!job->request.nul_separated && memchr(next, '\0', text.size))
        return fail_as(report, FAILURE_USAGE,
                       "the list holds NUL bytes; add -0 if they separate its names, or else save "
                       "it as UTF-8");
    if (text.size >= 3 && memcmp(next, "\xef\xbb\xbf", 3) == 0)
        next += 3;
    while (next < end && !failed(report)) {
        const char *stop =
            memchr(next, job->request.nul_separated ? '\0' : '\n', (size_t)(end - next));
        size_t length = (size_t)((stop ? stop : end) - next);
        bool ends_in_return = !job->request.nul_separated && length && next[length - 1] == '\r';
        char *path = strndup(next, length - ends_in_return);
        if (!path)
            return fail_out_of_memory(report);
        if (*path)
            gather_named(operands, path, true, report);
        free(path);
        next = stop ? stop + 1 : end;
    }
    return !failed(report);
}

static bool gather_listed(Operands *operands, Report *report) {
    const Job *job = operands->job;
    const InputList *list = operands->list;
    size_t before = list->count + names_count(&operands->gathered->members);
    operands->list_names_members = list->count > 0;
    for (size_t i = 0; i < list->count; i++)
        operands->list_names_members &= list->items[i].is_archive;
    operands->whole_count = operands->list_names_members ? list->count : 0;
    Report own = {0};
    FileBuffer file = {0};
    if (file_read(&file, job->request.files_from, &own) &&
        gather_lines(operands, file.bytes, &own) &&
        list->count + names_count(&operands->gathered->members) == before) {
        log_about(LOG_WARNING, job->request.files_from, "the list names no images");
        filter_operands(operands);
    }
    file_release(&file);
    report_merge(report, &own, job->request.files_from);
    return !failed(&own);
}

static bool check_standard_input(const Job *job, const InputList *list, Report *report) {
    size_t readers = is_standard_stream(job->request.files_from);
    for (size_t i = 0; i < job->declared.side_files.count; i++)
        readers += is_standard_stream(job->declared.side_files.paths[i]);
    for (size_t i = 0; i < list->count; i++)
        readers += is_standard_stream(list->items[i].path);
    return readers <= 1 || fail_as(report, FAILURE_USAGE,
                                   "standard input (-) can be read only once; use a file for the "
                                   "other uses");
}

static bool have_distinct_names(const Input *inputs, size_t count, Report *report) {
    Names names = {0};
    for (size_t i = 0; i < count; i++)
        names_add(&names, without_extension(span_of(inputs[i].path + inputs[i].relative_offset)),
                  report);
    bool are_distinct = names_count(&names) == count;
    names_release(&names);
    return are_distinct;
}

// A split may gather images of one name from several places. Their names then start where their
// paths part.
static void keep_names_apart(Input *inputs, size_t count, Report *report) {
    if (have_distinct_names(inputs, count, report))
        return;
    size_t shared = shared_folder_of(inputs, count);
    for (size_t i = 0; i < count; i++)
        inputs[i].relative_offset = (uint32_t)shared;
}

static bool gather_data_set(const DataSet *set, InputList *list, Report *report) {
    for (size_t split = 0; split < SPLIT_COUNT; split++) {
        size_t first = list->count;
        for (uint32_t i = 0; i < names_count(&set->places[split]) && !failed(report); i++)
            gather_path(names_text(&set->places[split], i).start, DEPTH_TREE, list, report);
        for (size_t i = first; i < list->count; i++)
            list->items[i].split = (uint8_t)split;
        if (list->count > first && names_count(&set->places[split]) > 1)
            keep_names_apart(list->items + first, list->count - first, report);
    }
    return !failed(report);
}

static bool gather_stated(const Names *images, InputList *list, Report *report) {
    for (uint32_t i = 0; i < names_count(images) && !failed(report); i++)
        append_copy(list, names_text(images, i).start, (Input){.is_only_stated = true}, report);
    return !failed(report);
}

static bool look_at_standard_input(Operands *operands, Report *report) {
    Gathered *gathered = operands->gathered;
    for (Input *input = operands->list->items;
         input < operands->list->items + operands->list->count; input++) {
        if (!is_standard_stream(input->path) || gathered->head_size ||
            !takes_archives(operands->job))
            continue;
        ssize_t size = read_fully(STDIN_FILENO, gathered->head, sizeof gathered->head, -1);
        if (size < 0)
            return fail_at(report, "-", 0, "cannot read: %m");
        gathered->head_size = (size_t)size;
        input->is_archive = archive_kind_of(head_of_standard_input(gathered)) != ARCHIVE_UNKNOWN;
    }
    return true;
}

static bool gather_all(Operands *operands, Report *report) {
    const Job *job = operands->job;
    InputList *list = operands->list;
    if (job->declared.inputs.made_size.width)
        return input_list_append(list, (Input){0}, report);
    if (job->declared.inputs.stated_images)
        return gather_stated(job->declared.inputs.stated_images, list, report);
    if (job->declared.inputs.data_set)
        return gather_data_set(job->declared.inputs.data_set, list, report);
    if (job->request.operand_count == 0 && !job->request.files_from)
        return job->declared.boxes.output ||
               fail_as(report, FAILURE_USAGE,
                       "no input; name an image or a folder, or see 'ncvtool %s --help'",
                       job_last_command(job)->name);
    for (size_t i = 0; i < job->request.operand_count; i++)
        if (!gather_named(operands, job->request.operands[i], false, report))
            return false;
    return check_standard_input(job, list, report) && look_at_standard_input(operands, report) &&
           (!job->request.files_from ||
            (gather_listed(operands, report) && check_standard_input(job, list, report) &&
             look_at_standard_input(operands, report)));
}

// Inputs that were named, or found in a tree with a sidecar somewhere, may still lie in folders
// that have none.
bool gather_inputs(const Job *job, InputList *list, Gathered *gathered, Report *report) {
    Operands operands = {.job = job, .list = list, .gathered = gathered};
    bool is_gathered = gather_all(&operands, report);
    names_release(&operands.archives);
    free(operands.archive_indices.items);
    if (!is_gathered ||
        !(gathered->is_member_found = array_of_zeros(names_count(&gathered->members),
                                                     sizeof *gathered->is_member_found, report)))
        return false;
    if (job->request.masks)
        leave_out_masks(job, list);
    SidecarFolders folders = {.lock = PTHREAD_MUTEX_INITIALIZER};
    for (Input *input = list->items; input < list->items + list->count; input++)
        input->may_have_sidecars =
            input->may_have_sidecars && may_have_sidecars(&folders, input->path);
    return note_companions(job, list, report);
}

void gathered_release(Gathered *gathered) {
    names_release(&gathered->members);
    free((void *)gathered->is_member_found);
}
