#include "base/folder_walk.h"
#include "base/log.h"
#include "outputs/files/old_file.h"
#include "outputs/sinks/collectors.h"
#include "rects/formats/data_set.h"

enum {
    // Listing a crowded folder would slow down a run that writes only a few files into it. A
    // folder is searched if its own size is within these, or if an output was there already.
    MAX_FOLDER_BYTES = 256 << 10,
    MAX_FOLDER_BYTES_PER_OUTPUT = 512,
};

typedef ARRAY_OF(uint64_t) PathHashes;

typedef struct {
    Collector collector;
    RunOutputs *run;
    pthread_mutex_t lock;
    PathHashes outputs, patterns;
    bool has_met_earlier_output;
    Report report;

    // The walk's paths have this many more bytes in front than those of outputs.
    size_t prefix_length;
    size_t found;
    char example[PATH_MAX];
} Leftovers;

static void add(Collector *collector, const Outcome *outcome) {
    Leftovers *leftovers = (Leftovers *)collector;
    pthread_mutex_lock(&leftovers->lock);
    for (size_t i = 0; i < outcome->outputs.count; i++) {
        (void)ARRAY_APPEND(leftovers->outputs, path_hash(outcome->outputs.items[i].path),
                           &leftovers->report);
        if (outcome->outputs.items[i].mask_path)
            (void)ARRAY_APPEND(leftovers->outputs, path_hash(outcome->outputs.items[i].mask_path),
                               &leftovers->report);
        leftovers->has_met_earlier_output |= outcome->outputs.items[i].existed;
    }
    pthread_mutex_unlock(&leftovers->lock);
}

static int compare_hashes(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static bool is_among(void *context, const char *path) {
    const PathHashes *hashes = context;
    return bsearch(&(uint64_t){path_hash(path)}, hashes->items, hashes->count, sizeof(uint64_t),
                   compare_hashes);
}

static void visit(void *context, const char *path, Found found) {
    Leftovers *leftovers = context;
    const Naming *naming = &leftovers->run->naming;
    struct stat status;
    path += leftovers->prefix_length;
    if (found == FOUND_FILE && !is_among(&leftovers->outputs, path) &&
        naming_matches(naming, path, is_among, &leftovers->patterns) && stat(path, &status) == 0 &&
        (naming->is_named || naming_has_result_fields(naming) ||
         old_file_mark(path, &status) == MARK_VALID) &&
        !guard_knows(&leftovers->run->store.guard, path, &status, &leftovers->report) &&
        (leftovers->found++ == 0 || strcmp(path, leftovers->example) < 0))
        snprintf(leftovers->example, PATH_MAX, "%s", path);
}

// `folder` is empty or ends in a slash, as the paths of outputs spell it.
static void search(Leftovers *leftovers, const char *folder, bool recursive) {
    bool is_rerun =
        leftovers->has_met_earlier_output && naming_has_result_fields(&leftovers->run->naming);
    leftovers->prefix_length = *folder ? 0 : strlen("./");
    folder = *folder ? folder : "./";
    struct stat status;
    if (stat(folder, &status) == 0 &&
        (is_rerun || (size_t)status.st_size <=
                         MAX_FOLDER_BYTES + MAX_FOLDER_BYTES_PER_OUTPUT * leftovers->outputs.count))
        walk_folder(&(FolderWalk){.recursive = recursive,
                                  .wants = has_image_extension,
                                  .visit = visit,
                                  .context = leftovers,
                                  .report = &leftovers->report},
                    folder);
}

static void finish(Collector *collector, Report *report) {
    Leftovers *leftovers = (Leftovers *)collector;
    const RunOutputs *run = leftovers->run;
    Report *own = &leftovers->report;
    Names folders = {0};
    bool recursive = false;
    for (size_t i = 0; i < run->count && leftovers->outputs.count && !failed(own); i++) {
        char pattern[PATH_MAX];
        if (run->inputs.items[i].folder_error ||
            !naming_expand(&run->naming, &run->inputs.items[i], NULL, ANY_EXTENSION, pattern))
            continue;
        (void)ARRAY_APPEND(leftovers->patterns, path_hash(pattern), own);
        char *wildcard = pattern + strcspn(pattern, ANY_LEVEL ANY_VALUE ANY_EXTENSION);
        recursive = strchr(wildcard, '/');
        *wildcard = '\0';
        names_add(&folders, span_between(pattern, path_name(pattern)), own);
    }
    if (names_count(&folders) && !failed(own)) {
        qsort(leftovers->patterns.items, leftovers->patterns.count, sizeof(uint64_t),
              compare_hashes);
        qsort(leftovers->outputs.items, leftovers->outputs.count, sizeof(uint64_t), compare_hashes);
    }
    for (uint32_t i = 0; i < names_count(&folders) && !failed(own); i++)
        search(leftovers, names_text(&folders, i).start, recursive);
    char others[48] = "";
    if (leftovers->found > 1)
        snprintf(others, sizeof others, ", with %zu more,", leftovers->found - 1);
    if (leftovers->found)
        log_about(
            LOG_WARNING, leftovers->example,
            "this file%s is left from an earlier run and lies among the new results; remove what is left, or write to an empty folder",
            others);
    report_merge(report, own, NULL);
    names_release(&folders);
}

static void release(Collector *collector) {
    free(((Leftovers *)collector)->outputs.items);
    free(((Leftovers *)collector)->patterns.items);
}

Collector *leftovers_open(RunOutputs *outputs, Report *report) {
    const Naming *naming = &outputs->naming;
    if (naming->is_stream || naming->pack_length || job_layout(outputs->job) != LAYOUT_FILES ||
        !(naming->chooses_extension || naming_has_result_fields(naming)) ||
        !holds_any_entry(*naming->folder ? naming->folder : "."))
        return NULL;
    Leftovers *leftovers = array_of_zeros(1, sizeof *leftovers, report);
    if (leftovers)
        *leftovers = (Leftovers){.collector = {.add = add, .finish = finish, .release = release},
                                 .run = outputs,
                                 .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    return (Collector *)leftovers;
}

typedef struct {
    const Naming *naming;
    PathHashes patterns;
    Report *report;
} StrangerSearch;

static void refuse_stranger(void *context, const char *path, Found found) {
    StrangerSearch *search = context;
    if (found == FOUND_FILE && !naming_matches(search->naming, path, is_among, &search->patterns))
        fail_at(
            search->report, path, 0,
            "this file comes from none of the set's images in this split, but a trainer would take it; remove such files, choose an empty folder, or add --force");
}

bool check_set_has_no_strangers(RunOutputs *run, Report *report) {
    StrangerSearch search = {.naming = &run->naming, .report = report};
    bool has_split[SPLIT_COUNT] = {0};
    char path[PATH_MAX], name[32];
    if (run->job->request.force || !holds_any_entry(run->naming.folder))
        return true;
    for (size_t i = 0; i < run->inputs.count && !failed(report); i++) {
        const Input *input = &run->inputs.items[i];
        if (!input->folder_error && naming_expand(&run->naming, input, NULL, ANY_EXTENSION, path))
            has_split[input->split] = ARRAY_APPEND(search.patterns, path_hash(path), report);
    }
    if (search.patterns.count)
        qsort(search.patterns.items, search.patterns.count, sizeof(uint64_t), compare_hashes);
    for (size_t split = 0; split < SPLIT_COUNT && !failed(report); split++) {
        snprintf(name, sizeof name, "images/%s/", split_names[split]);
        if (has_split[split] && path_in_set(run, name, path, report) && is_folder(path))
            walk_folder(&(FolderWalk){.recursive = true,
                                      .wants = has_image_extension,
                                      .visit = refuse_stranger,
                                      .context = &search,
                                      .report = report},
                        path);
    }
    free(search.patterns.items);
    return !failed(report);
}
