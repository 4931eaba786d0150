#include "inputs/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/paths.h"
#include "codec/recognise.h"
#include "rects/formats/data_set.h"

bool input_list_append(InputList *list, Input input, Report *report) {
    if (list->count == list->capacity) {
        size_t capacity = max_size(2 * list->capacity, 64);
        Input *items = reallocarray(list->items, capacity, sizeof *items);
        if (!items) {
            free(input.path);
            return fail_out_of_memory(report);
        }
        list->items = items;
        list->capacity = capacity;
    }
    list->items[list->count++] = input;
    return true;
}

static bool append_copy(InputList *list, const char *path, Input input, Report *report) {
    input.path = strdup(path);
    return input.path ? input_list_append(list, input, report) : fail_out_of_memory(report);
}

bool has_image_extension(const char *name) {
    return codec_for_extension(path_extension(name)) != NULL;
}

static bool has_any_image_extension(const char *name) {
    return has_image_extension(name) || is_foreign_extension(path_extension(name));
}

typedef struct {
    InputList *list;
    Report *report;
    bool recursive;
    bool (*wanted)(const char *name);
    size_t relative_offset;
    size_t linked_folders;
    char first_linked_folder[PATH_MAX];
} Walk;

// A link is never descended, so that a loop of links cannot trap the walk.
static bool is_real_folder(const struct dirent *entry, const char *path) {
    struct stat status;
    if (entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// A broken link stays in, to be reported. A pipe would hang the run.
static bool is_file(const struct dirent *entry, const char *path) {
    struct stat status;
    return entry->d_type == DT_REG || stat(path, &status) != 0 || S_ISREG(status.st_mode);
}

static const char *separator_after(const char *folder) {
    return *path_name(folder) ? "/" : "";
}

static void note_linked_folder(Walk *walk, const char *path) {
    if (walk->linked_folders++ == 0 || strcmp(path, walk->first_linked_folder) < 0)
        snprintf(walk->first_linked_folder, PATH_MAX, "%s", path);
}

static void warn_of_linked_folders(const Walk *walk) {
    char others[48] = "";
    if (walk->linked_folders > 1)
        snprintf(others, sizeof others, ", with %zu more", walk->linked_folders - 1);
    log_about(LOG_WARNING, walk->first_linked_folder,
              "passed over%s, since -r follows no links to folders; name it to have it read",
              others);
}

// NOLINTNEXTLINE(misc-no-recursion): PATH_MAX bounds the depth
static bool walk_folder(Walk *walk, const char *folder) {
    DIR *entries = opendir(folder);
    int error = entries ? 0 : errno;
    while (entries && !failed(walk->report)) {
        errno = 0;
        const struct dirent *entry = readdir(entries);
        if (!entry) {
            error = errno;
            break;
        }
        if (entry->d_name[0] == '.')
            continue;
        char *path = NULL;
        if (asprintf(&path, "%s%s%s", folder, separator_after(folder), entry->d_name) < 0) {
            fail_out_of_memory(walk->report);
            break;
        }
        if (walk->recursive && is_real_folder(entry, path))
            walk_folder(walk, path);
        else if (walk->wanted(entry->d_name) && is_file(entry, path))
            append_copy(walk->list, path,
                        (Input){.relative_offset = (uint32_t)walk->relative_offset}, walk->report);
        else if (walk->recursive && entry->d_type != DT_REG && is_folder(path))
            note_linked_folder(walk, path);
        free(path);
    }
    if (entries)
        closedir(entries);
    if (error)
        append_copy(walk->list, folder, (Input){.folder_error = (int16_t)error}, walk->report);
    return !failed(walk->report);
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(((const Input *)a)->path, ((const Input *)b)->path);
}

bool gather_folder(const char *folder, bool recursive, bool (*wanted)(const char *name),
                   InputList *list, Report *report) {
    size_t first = list->count;
    Walk walk = {.list = list,
                 .report = report,
                 .recursive = recursive,
                 .wanted = wanted,
                 .relative_offset = strlen(folder) + strlen(separator_after(folder))};
    if (!walk_folder(&walk, folder))
        return false;
    if (walk.linked_folders && wanted == has_any_image_extension)
        warn_of_linked_folders(&walk);
    if (list->count > first)
        qsort(list->items + first, list->count - first, sizeof(Input), compare_paths);
    return true;
}

// Without a word about them, a folder of JPEG and HEIC photos would seem to be done whole.
static void pass_over_foreign_images(InputList *list, size_t first) {
    size_t kept = first, passed = 0;
    char *example = NULL;
    for (size_t i = first; i < list->count; i++) {
        Input input = list->items[i];
        if (input.folder_error || has_image_extension(input.path))
            list->items[kept++] = input;
        else if (passed++ == 0)
            example = input.path;
        else
            free(input.path);
    }
    list->count = kept;
    if (passed == 1)
        log_about(LOG_WARNING, example,
                  "passed over, since this format is not read; save it as PNG");
    else if (passed)
        log_about(LOG_WARNING, example,
                  "passed over, with %zu more in formats that are not read; save them as PNG",
                  passed - 1);
    free(example);
}

static bool gather_path(const char *path, bool recursive, InputList *list, Report *report) {
    if (!is_folder(path))
        return append_copy(
            list, path,
            (Input){.relative_offset = (uint32_t)(path_name(path) - path), .is_named = true},
            report);
    size_t before = list->count;
    if (!gather_folder(path, recursive, has_any_image_extension, list, report))
        return false;
    if (list->count == before)
        log_about(LOG_WARNING, path, "no images in this folder%s",
                  recursive ? "" : "; -r looks in the folders below it");
    pass_over_foreign_images(list, before);
    return true;
}

static bool gather_lines(const Job *job, Bytes text, InputList *list, Report *report) {
    const char *next = (const char *)text.data, *end = next + text.size;
    if (!job->nul_separated && memchr(next, '\0', text.size))
        return fail_as(report, FAILURE_USAGE,
                       "the list holds NUL bytes; add -0 if they separate its names, or else save "
                       "it as UTF-8");
    if (text.size >= 3 && memcmp(next, "\xef\xbb\xbf", 3) == 0)
        next += 3;
    while (next < end && !failed(report)) {
        const char *stop = memchr(next, job->nul_separated ? '\0' : '\n', (size_t)(end - next));
        size_t length = (size_t)((stop ? stop : end) - next);
        bool ends_in_return = !job->nul_separated && length && next[length - 1] == '\r';
        char *path = strndup(next, length - ends_in_return);
        if (!path)
            return fail_out_of_memory(report);
        if (*path)
            gather_path(path, job->invocation.recursive, list, report);
        free(path);
        next = stop ? stop + 1 : end;
    }
    return !failed(report);
}

static bool gather_listed(const Job *job, InputList *list, Report *report) {
    size_t before = list->count;
    Report own = {0};
    FileBuffer file = {0};
    if (file_read(&file, job->files_from, &own) && gather_lines(job, file.bytes, list, &own) &&
        list->count == before)
        log_about(LOG_WARNING, job->files_from, "the list names no images");
    file_release(&file);
    report_merge(report, &own, job->files_from);
    return !failed(&own);
}

static bool check_standard_input(const Job *job, const InputList *list, Report *report) {
    size_t readers = is_standard_stream(job->files_from);
    for (size_t i = 0; i < job->invocation.side_file_count; i++)
        readers += is_standard_stream(job->invocation.side_files[i]);
    for (size_t i = 0; i < list->count; i++)
        readers += is_standard_stream(list->items[i].path);
    return readers <= 1 || fail_as(report, FAILURE_USAGE,
                                   "standard input (-) can be read only once; use a file for the "
                                   "other uses");
}

static bool gather_data_set(const DataSet *set, InputList *list, Report *report) {
    for (size_t split = 0; split < SPLIT_COUNT; split++) {
        size_t first = list->count;
        for (uint32_t i = 0; i < names_count(&set->places[split]) && !failed(report); i++)
            gather_path(names_text(&set->places[split], i).start, true, list, report);
        for (size_t i = first; i < list->count; i++)
            list->items[i].split = (uint8_t)split;
    }
    return !failed(report);
}

bool gather_inputs(const Job *job, InputList *list, Report *report) {
    const Invocation *invocation = &job->invocation;
    if (invocation->makes_its_input)
        return input_list_append(list, (Input){0}, report);
    if (invocation->data_set)
        return gather_data_set(invocation->data_set, list, report);
    if (invocation->operand_count == 0 && !job->files_from)
        return fail_as(report, FAILURE_USAGE,
                       "no input; name an image or a folder, or see 'ncvtool %s --help'",
                       job->command->name);
    for (size_t i = 0; i < invocation->operand_count; i++)
        if (!gather_path(invocation->operands[i], invocation->recursive, list, report))
            return false;
    return check_standard_input(job, list, report) &&
           (!job->files_from || gather_listed(job, list, report)) &&
           check_standard_input(job, list, report);
}

void input_list_release(InputList *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
    *list = (InputList){0};
}
