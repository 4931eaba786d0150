#include "outputs/names/selection.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"

typedef struct Selection {
    const Job *job;
    const Naming *naming;
    InputList *list;
    // This hash table of output patterns saves memory by computing them again instead of storing
    // them. A slot is 0, or has an input's index plus 1 in `index_mask` and hash bits above that.
    uint32_t *slots, index_mask;
    char *(*pattern_of)(struct Selection *selection, size_t index, char pattern[PATH_MAX]);
    size_t slot_count;
    bool *left_out;
    FolderResolver input_folders, output_folders;
} Selection;

// Returns an empty pattern if the input can have no output. Such an input fails by itself later.
static char *output_pattern(Selection *selection, size_t index, char pattern[PATH_MAX]) {
    const Input *input = &selection->list->items[index];
    const Codec *format = selection->naming->format;
    char path[PATH_MAX];
    pattern[0] = '\0';
    if (!input->folder_error &&
        naming_expand(selection->naming, input, NULL, format ? format->name : ANY_EXTENSION, path))
        resolve_folder_of(&selection->output_folders, path, pattern);
    return pattern;
}

static size_t input_in(const Selection *selection, uint32_t slot) {
    return (slot & selection->index_mask) - 1;
}

static uint32_t tag_of(const Selection *selection, uint64_t hash) {
    return (uint32_t)(hash >> 32) & ~selection->index_mask;
}

// Returns the slot of the input that has this pattern, or else the empty one where it would go.
static uint32_t *find_slot(Selection *selection, const char *pattern) {
    uint64_t hash = path_hash(pattern);
    char other[PATH_MAX];
    for (size_t at = hash % selection->slot_count;; at = (at + 1) % selection->slot_count) {
        uint32_t slot = selection->slots[at];
        if (!slot || ((slot & ~selection->index_mask) == tag_of(selection, hash) &&
                      strcmp(pattern, selection->pattern_of(selection, input_in(selection, slot),
                                                            other)) == 0))
            return &selection->slots[at];
    }
}

// Returns the first input to have claimed this pattern.
static size_t claim(Selection *selection, const char *pattern, size_t index) {
    uint32_t *slot = find_slot(selection, pattern);
    if (!*slot)
        *slot = tag_of(selection, path_hash(pattern)) | (uint32_t)(index + 1);
    return input_in(selection, *slot);
}

static bool have_one_stem(const char *a, const char *b) {
    ptrdiff_t length = path_suffix(a) - path_name(a);
    return path_suffix(b) - path_name(b) == length &&
           memcmp(path_name(a), path_name(b), (size_t)length) == 0;
}

static char *resolve_input(Selection *selection, size_t index, char path[PATH_MAX]) {
    return resolve_folder_of(&selection->input_folders, selection->list->items[index].path, path);
}

// Both are resolved paths.
static bool is_beside_or_below(const char *path, const char *other) {
    return strncmp(path, other, (size_t)(path_name(other) - other)) == 0;
}

static const char *remedy_for_clash(Selection *selection, size_t first, size_t second) {
    char a[PATH_MAX], b[PATH_MAX];
    if (strcmp(resolve_input(selection, first, a), resolve_input(selection, second, b)) == 0)
        return "they are one file, so name it once";
    if (selection->naming->pack_length)
        return selection->naming->has_archive
                   ? "rename one, or run them separately, each with its own -o"
                   : "rename one, or name the folder above both with -r";
    if (!selection->naming->has_stem)
        return "end -o with / to make it a folder, or put {stem} in it";
    if (have_one_stem(a, b) && is_beside_or_below(a, b) && is_beside_or_below(b, a))
        return "rename one, or run them separately, each with its own -o";
    return "give -o a template with {dir} and {stem}";
}

// Enters every input that is not left out, and fails if two have one pattern.
static bool index_outputs(Selection *selection, Report *report) {
    const Input *inputs = selection->list->items;
    memset(selection->slots, 0, selection->slot_count * sizeof *selection->slots);
    for (size_t i = 0; i < selection->list->count; i++) {
        char pattern[PATH_MAX];
        if (selection->left_out[i] || !*output_pattern(selection, i, pattern))
            continue;
        size_t owner = claim(selection, pattern, i);
        if (owner != i && !failed(report))
            fail_as(report, FAILURE_USAGE, "%s and %s would share an output; %s",
                    inputs[owner].path, inputs[i].path, remedy_for_clash(selection, owner, i));
    }
    return !failed(report);
}

// Whether this input is the output of another. If both have the same pattern, that is a clash
// instead. If both have the same stem, this one counts as a result only if it lies beside or below
// the other. Elsewhere it stays an input, and the guard protects it.
static bool another_input_writes(Selection *selection, size_t index, const char *pattern) {
    char own[PATH_MAX], writer[PATH_MAX];
    uint32_t slot = *find_slot(selection, pattern);
    if (!slot || strcmp(pattern, output_pattern(selection, index, own)) == 0)
        return false;
    resolve_input(selection, index, own);
    resolve_input(selection, input_in(selection, slot), writer);
    return !have_one_stem(own, writer) || is_beside_or_below(own, writer);
}

// Tries the path as it is, and with each number in it taken for the level.
static bool is_written_at_some_level(Selection *selection, size_t index, const char *path) {
    if (!selection->job->declared.names.by_level)
        return another_input_writes(selection, index, path);
    static const char digits[] = "0123456789";
    for (const char *at = path; *(at += strcspn(at, digits)); at += strspn(at, digits)) {
        char pattern[PATH_MAX];
        snprintf(pattern, sizeof pattern, "%.*s" ANY_LEVEL "%s", (int)(at - path), path,
                 at + strspn(at, digits));
        if (another_input_writes(selection, index, pattern))
            return true;
    }
    return false;
}

static bool may_be_default(const Selection *selection, const Codec *format) {
    return codec_is_writable(format) &&
           (format->default_types || selection->job->declared.results.keeps_format);
}

// Tries each folder above the path as the one that holds a pyramid's tiles.
static bool lies_in_a_pyramid(Selection *selection, char path[PATH_MAX]) {
    TileLayout layout = job_layout(selection->job);
    const char *ending = layout == LAYOUT_DZI ? "_files" : "";
    for (char *slash; (slash = strrchr(path, '/')) && (size_t)(slash - path) > strlen(ending);) {
        char pattern[PATH_MAX];
        *slash = '\0';
        snprintf(pattern, sizeof pattern, "%.*s%s", (int)(strlen(path) - strlen(ending)), path,
                 *ending ? ".dzi" : "");
        if (strcmp(slash - strlen(ending), ending) == 0 && *find_slot(selection, pattern))
            return true;
    }
    return false;
}

static bool is_written_by_the_run(Selection *selection, size_t index) {
    char path[PATH_MAX];
    TileLayout layout = job_layout(selection->job);
    if (layout != LAYOUT_FILES && layout != LAYOUT_COG)
        return !selection->list->items[index].is_named &&
               lies_in_a_pyramid(selection, resolve_input(selection, index, path));
    if (is_written_at_some_level(selection, index, resolve_input(selection, index, path)))
        return true;
    const char *extension = path_extension(path);
    const Codec *format = codec_for_extension(extension);
    if (!may_be_default(selection, format) || strcmp(extension, format->name) != 0)
        return false;
    memcpy(path + (extension - path), ANY_EXTENSION, sizeof ANY_EXTENSION);
    return is_written_at_some_level(selection, index, path);
}

// Under {stem}{level}, level 0 of 11.png and level 10 of 1.png are both 110.
static bool check_levels_stay_apart(Selection *selection, Report *report) {
    const Input *inputs = selection->list->items;
    for (size_t i = 0; i < selection->list->count; i++) {
        char pattern[PATH_MAX], shorter[PATH_MAX];
        const char *level = strstr(output_pattern(selection, i, pattern), ANY_LEVEL);
        if (selection->left_out[i] || !level)
            continue;
        // A pattern is an absolute path, so something stands before the level.
        for (const char *digit = level - 1; digit <= level + 1; digit += 2) {
            if (!isdigit((unsigned char)*digit))
                continue;
            snprintf(shorter, sizeof shorter, "%.*s%s", (int)(digit - pattern), pattern, digit + 1);
            uint32_t slot = *find_slot(selection, shorter);
            if (slot && !selection->left_out[input_in(selection, slot)])
                return fail_as(report, FAILURE_USAGE,
                               "%s and %s could share an output; put _ between {level} and {stem}",
                               inputs[input_in(selection, slot)].path, inputs[i].path);
        }
    }
    return true;
}

static bool lies_inside(FolderResolver *resolver, const char *path, const char *folder) {
    char resolved[PATH_MAX];
    return !is_standard_stream(path) &&
           strncmp(resolve_folder_of(resolver, path, resolved), folder, strlen(folder)) == 0;
}

// Leaves out the inputs in the output folder, unless that holds the current folder, a folder
// operand or all inputs. The folder of an output with a fixed name is not an output folder.
static void mark_output_folder(Selection *selection) {
    const Job *job = selection->job;
    FolderResolver *resolver = &selection->input_folders;
    char folder[PATH_MAX], operand[PATH_MAX];
    resolve_folder_of(resolver, selection->naming->folder, folder);
    if (!selection->naming->has_stem || lies_inside(resolver, "./", folder))
        return;
    size_t inside = 0, count = selection->list->count;
    for (size_t i = 0; i < count; i++)
        inside += selection->left_out[i] =
            lies_inside(resolver, selection->list->items[i].path, folder);
    bool is_separate = inside < count;
    for (size_t i = 0; i < job->request.operand_count && inside && is_separate; i++)
        if (is_folder(job->request.operands[i])) {
            snprintf(operand, sizeof operand, "%s/", job->request.operands[i]);
            is_separate = !lies_inside(resolver, operand, folder);
        }
    if (!is_separate)
        memset(selection->left_out, 0, count * sizeof(bool));
}

// Returns a key for an input that its own result would replace: the file behind any link, followed
// by the extension that the result would need for that. The key is empty for other inputs.
static char *replaced_file(Selection *selection, size_t index, char key[PATH_MAX]) {
    char own[PATH_MAX], pattern[PATH_MAX], target[PATH_MAX];
    size_t stem_end = (size_t)(path_extension(resolve_input(selection, index, own)) - own);
    key[0] = '\0';
    if (strncmp(output_pattern(selection, index, pattern), own, stem_end) != 0 ||
        (strcmp(pattern, own) != 0 && strcmp(pattern + stem_end, ANY_EXTENSION) != 0))
        return key;
    struct stat status;
    bool is_link = lstat(own, &status) == 0 && S_ISLNK(status.st_mode) && realpath(own, target);
    if (snprintf(key, PATH_MAX, "%s/%s", is_link ? target : own, own + stem_end) >= PATH_MAX)
        key[0] = '\0';
    return key;
}

// Outputs are written through links, so a file with two such names would be changed twice.
static void mark_aliases(Selection *selection) {
    selection->pattern_of = replaced_file;
    memset(selection->slots, 0, selection->slot_count * sizeof *selection->slots);
    for (size_t i = 0; i < selection->list->count; i++) {
        char key[PATH_MAX];
        selection->list->items[i].is_alias =
            *replaced_file(selection, i, key) && claim(selection, key, i) != i;
    }
}

// Returns another input whose output would have this input's path, or NULL.
static const Input *replacer_of(Selection *selection, size_t index) {
    const Input *inputs = selection->list->items;
    char path[PATH_MAX];
    uint32_t slot = *find_slot(selection, resolve_input(selection, index, path));
    const char *extension = path_extension(path);
    const Codec *format = codec_for_extension(extension);
    if (!slot && may_be_default(selection, format) && strcmp(extension, format->name) == 0) {
        memcpy(path + (extension - path), ANY_EXTENSION, sizeof ANY_EXTENSION);
        slot = *find_slot(selection, path);
        if (slot &&
            codec_for_extension(path_extension(inputs[input_in(selection, slot)].path)) != format)
            return NULL;
    }
    if (!slot || input_in(selection, slot) == index ||
        selection->left_out[input_in(selection, slot)])
        return NULL;
    return &inputs[input_in(selection, slot)];
}

// --force lets an input replace only itself. The guard catches cases that names do not reveal.
static bool check_no_input_replaces_another(Selection *selection, Report *report) {
    for (size_t i = 0; i < selection->list->count; i++) {
        const char *path = selection->list->items[i].path;
        const Input *replacer = selection->left_out[i] ? NULL : replacer_of(selection, i);
        if (replacer && !lead_to_one_place(replacer->path, path))
            return fail_as(report, FAILURE_USAGE,
                           "the output of %s would replace %s, another input; choose another -o",
                           replacer->path, path);
    }
    return true;
}

static void drop_left_out(InputList *list, const bool *left_out, InputList *spared,
                          Report *report) {
    size_t dropped = 0, kept = 0;
    for (size_t i = 0; i < list->count; i++)
        dropped += left_out[i];
    for (size_t i = 0; i < list->count; i++) {
        Input input = list->items[i];
        if (!left_out[i]) {
            list->items[kept++] = input;
            continue;
        }
        if (i == kept && dropped > 1)
            log_about(
                LOG_WARNING, input.path,
                "this file and %zu more are left out as inputs, since this command writes there; -v lists them",
                dropped - 1);
        log_about(dropped > 1 ? LOG_DETAIL : LOG_WARNING, input.path,
                  "it is left out as an input, since this command writes there");
        if (input.is_named)
            input_list_append(spared, input, report);
        else
            free(input.path);
    }
    list->count = kept;
}

bool select_inputs(const Job *job, const Naming *naming, InputList *list, InputList *spared,
                   Report *report) {
    if (list->count < 2)
        return true;
    if (list->count > INT32_MAX)
        return fail(report, "there are more than %d inputs; run them in parts", INT32_MAX);
    size_t slot_count = list->count + list->count / 2;
    Selection selection = {.job = job,
                           .naming = naming,
                           .list = list,
                           .slots = calloc(slot_count, sizeof(uint32_t)),
                           .index_mask = UINT32_MAX >> __builtin_clz((uint32_t)list->count),
                           .pattern_of = output_pattern,
                           .slot_count = slot_count,
                           .left_out = calloc(list->count, sizeof(bool))};
    if (naming->is_stream && list->count > 1) {
        fail_as(report, FAILURE_USAGE,
                "-o %s takes one result, but there are %zu inputs; give -o a folder",
                job->request.output, list->count);
    } else if (selection.slots && selection.left_out) {
        mark_output_folder(&selection);
        // A clash counts only if both inputs stay.
        bool is_clear = index_outputs(&selection, &(Report){0});
        for (size_t i = 0; i < list->count; i++)
            selection.left_out[i] = selection.left_out[i] || is_written_by_the_run(&selection, i);
        if ((is_clear || index_outputs(&selection, report)) &&
            (!job->declared.names.by_level || check_levels_stay_apart(&selection, report)) &&
            (!job->request.force || check_no_input_replaces_another(&selection, report)))
            drop_left_out(list, selection.left_out, spared, report);
        if (job->request.force)
            mark_aliases(&selection);
    } else {
        fail_out_of_memory(report);
    }
    free(selection.slots);
    free(selection.left_out);
    return !failed(report);
}

bool is_in_shard(const Job *job, const Input *input) {
    // Whole archives are shared out if each has its own tar, and otherwise their members.
    if (job->request.packing == PACKING_BY_ARCHIVE ? input->is_member : input->is_archive)
        return true;
    return path_hash(input->path ? input->path : "") % job->request.shard_count ==
           job->request.shard_index;
}
