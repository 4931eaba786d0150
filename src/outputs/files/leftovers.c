#include "outputs/files/leftovers.h"

#include "base/log.h"
#include "outputs/files/old_file.h"
#include "rects/names.h"

enum {
    // Listing a crowded folder would slow down a run that writes only a few files into it. A
    // folder is searched if its own size is within these, or if an output was there already.
    MAX_FOLDER_BYTES = 256 << 10,
    MAX_FOLDER_BYTES_PER_OUTPUT = 512,
};

void leftovers_open(Leftovers *leftovers, const Job *job, const Naming *naming) {
    *leftovers = (Leftovers){.naming = naming,
                             .is_watching =
                                 !job->dry_run && !naming->is_stream &&
                                 job->invocation.tiling.layout == LAYOUT_FILES &&
                                 (naming->chooses_extension || naming_has_result_fields(naming)) &&
                                 holds_any_entry(*naming->folder ? naming->folder : "."),
                             .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
}

void leftovers_note(Leftovers *leftovers, const Outcome *outcome) {
    if (!leftovers->is_watching)
        return;
    pthread_mutex_lock(&leftovers->lock);
    for (size_t i = 0; i < outcome->outputs.count; i++) {
        (void)ARRAY_APPEND(leftovers->outputs, path_hash(outcome->outputs.items[i].path),
                           &leftovers->report);
        leftovers->has_met_earlier_output |= outcome->outputs.items[i].existed;
    }
    pthread_mutex_unlock(&leftovers->lock);
}

static int compare_hashes(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static void sort_hashes(PathHashes *hashes) {
    if (hashes->count)
        qsort(hashes->items, hashes->count, sizeof(uint64_t), compare_hashes);
}

static bool is_among(void *context, const char *path) {
    const PathHashes *hashes = context;
    return hashes->count && bsearch(&(uint64_t){path_hash(path)}, hashes->items, hashes->count,
                                    sizeof(uint64_t), compare_hashes);
}

// `folder` is empty or ends in a slash, as the paths of outputs spell it.
static void list_folder(const Leftovers *leftovers, const char *folder, bool recursive,
                        InputList *files, Report *report) {
    struct stat status;
    bool is_rerun =
        leftovers->has_met_earlier_output && naming_has_result_fields(leftovers->naming);
    size_t first = files->count;
    if (stat(*folder ? folder : "./", &status) == 0 &&
        (is_rerun || (size_t)status.st_size <=
                         MAX_FOLDER_BYTES + MAX_FOLDER_BYTES_PER_OUTPUT * leftovers->outputs.count))
        gather_folder(*folder ? folder : "./", recursive, has_image_extension, files, report);
    for (size_t i = first; i < files->count; i++)
        files->items[i].relative_offset = *folder ? 0 : strlen("./");
}

static bool is_earlier_result(const Naming *naming, const char *path, Guard *guard,
                              Report *report) {
    struct stat status;
    return stat(path, &status) == 0 &&
           (naming->is_named || naming_has_result_fields(naming) ||
            old_file_mark(path, &status) == MARK_VALID) &&
           !guard_knows(guard, path, &status, report);
}

void leftovers_warn(Leftovers *leftovers, const Input *inputs, size_t count, Guard *guard,
                    Report *report) {
    const Naming *naming = leftovers->naming;
    Report *own = &leftovers->report;
    PathHashes patterns = {0};
    Names folders = {0};
    InputList files = {0};
    for (size_t i = 0; i < count && leftovers->outputs.count && !failed(own); i++) {
        char pattern[PATH_MAX];
        if (inputs[i].folder_error ||
            !naming_expand(naming, &inputs[i], NULL, ANY_EXTENSION, pattern))
            continue;
        (void)ARRAY_APPEND(patterns, path_hash(pattern), own);
        char *wildcard = pattern + strcspn(pattern, ANY_LEVEL ANY_VALUE ANY_EXTENSION);
        bool is_in_subfolders = strchr(wildcard, '/');
        *wildcard = '\0';
        *(char *)path_name(pattern) = '\0';
        size_t known = names_count(&folders);
        if (names_add(&folders, span_of(pattern), own) == known)
            list_folder(leftovers, pattern, is_in_subfolders, &files, own);
    }
    sort_hashes(&patterns);
    sort_hashes(&leftovers->outputs);
    const char *example = NULL;
    size_t found = 0;
    for (size_t i = 0; i < files.count && !failed(own); i++) {
        const char *path = input_relative_path(&files.items[i]);
        if (!is_among(&leftovers->outputs, path) &&
            naming_matches(naming, path, is_among, &patterns) &&
            is_earlier_result(naming, path, guard, own) && found++ == 0)
            example = path;
    }
    char others[48] = "";
    if (found > 1)
        snprintf(others, sizeof others, ", with %zu more,", found - 1);
    if (found && !failed(own))
        log_about(
            LOG_WARNING, example,
            "this file%s is left from an earlier run and lies among the new results; remove what is left, or write to an empty folder",
            others);
    report_merge(report, own, NULL);
    input_list_release(&files);
    names_release(&folders);
    free(patterns.items);
}

void leftovers_close(Leftovers *leftovers) {
    free(leftovers->outputs.items);
}
