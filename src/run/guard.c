#include "run/guard.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rects/formats/data_set.h"
#include "run/paths.h"

static int compare_identities(const void *a, const void *b) {
    const GuardedFile *first = a, *second = b;
    if (first->device != second->device)
        return first->device < second->device ? -1 : 1;
    return (first->inode > second->inode) - (first->inode < second->inode);
}

static void add_file(Guard *guard, const char *path, FileRole role) {
    struct stat status;
    if (path &&
        (is_standard_stream(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0)
        guard->files[guard->count++] =
            (GuardedFile){status.st_dev, status.st_ino, role == ROLE_SIDE_FILE ? NULL : path, role};
}

static bool is_no_image(const char *name) {
    return !has_image_extension(name);
}

static bool fill(Guard *guard, Report *report) {
    const Invocation *invocation = &guard->job->invocation;
    InputList box_files = {0};
    for (size_t i = 0; i < invocation->side_file_count; i++)
        if (is_folder(invocation->side_files[i]))
            gather_folder(invocation->side_files[i], invocation->recursive, is_no_image, &box_files,
                          report);
    size_t most = guard->inputs->count + guard->spared->count + box_files.count +
                  invocation->side_file_count + 1 +
                  (invocation->reads_labels_beside ? guard->inputs->count : 0);
    guard->files = failed(report) ? NULL : calloc(most, sizeof *guard->files);
    if (guard->files) {
        for (size_t i = 0; i < guard->inputs->count; i++)
            add_file(guard, guard->inputs->items[i].path, ROLE_INPUT);
        char labels[PATH_MAX];
        for (size_t i = 0; i < guard->inputs->count && invocation->reads_labels_beside; i++)
            if (guard->inputs->items[i].path && label_path_of(guard->inputs->items[i].path, labels))
                add_file(guard, labels, ROLE_SIDE_FILE);
        for (size_t i = 0; i < guard->spared->count; i++)
            add_file(guard, guard->spared->items[i].path, ROLE_SPARED);
        for (size_t i = 0; i < box_files.count; i++)
            add_file(guard, box_files.items[i].path, ROLE_SIDE_FILE);
        for (size_t i = 0; i < invocation->side_file_count; i++)
            add_file(guard, invocation->side_files[i], ROLE_SIDE_FILE);
        add_file(guard, guard->job->files_from, ROLE_SIDE_FILE);
        qsort(guard->files, guard->count, sizeof *guard->files, compare_identities);
    }
    input_list_release(&box_files);
    return guard->files || fail_out_of_memory(report);
}

void guard_open(Guard *guard, const Job *job, const InputList *inputs, const InputList *spared) {
    *guard =
        (Guard){.job = job, .inputs = inputs, .spared = spared, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void guard_close(Guard *guard) {
    free(guard->files);
}

static bool is_own_input(const GuardedFile *file, const Input *writer) {
    return file->role == ROLE_INPUT && writer->path &&
           (file->path == writer->path || lead_to_one_place(file->path, writer->path));
}

static bool judge(const Guard *guard, const GuardedFile *file, const Input *writer,
                  const char *path, Replacement *replacement, Report *report) {
    if (file->role == ROLE_SPARED) {
        if (*replacement == REPLACES_OTHER_FILE && lead_to_one_place(file->path, path))
            *replacement = REPLACES_SPARED_FILE;
        return true;
    }
    if (is_own_input(file, writer))
        *replacement = REPLACES_OWN_INPUT;
    else if (file->role == ROLE_INPUT && lead_to_one_place(file->path, path))
        return fail_at(report, path, 0,
                       "the output would replace a file that this run reads as another input; "
                       "choose another with -o");
    return guard->job->force ||
           fail_at(report, path, 0,
                   "the output would replace a file that this run reads; choose another with "
                   "-o, or add --force");
}

bool guard_allows(Guard *guard, const Input *writer, const char *path, const struct stat *existing,
                  Replacement *replacement, Report *report) {
    *replacement = REPLACES_OTHER_FILE;
    if (!S_ISREG(existing->st_mode))
        return true;
    pthread_mutex_lock(&guard->lock);
    bool filled = guard->files || fill(guard, report);
    pthread_mutex_unlock(&guard->lock);
    if (!filled)
        return false;
    GuardedFile key = {.device = existing->st_dev, .inode = existing->st_ino};
    const GuardedFile *file =
        bsearch(&key, guard->files, guard->count, sizeof key, compare_identities);
    if (!file)
        return true;
    // Links let one file stand in the list several times.
    while (file > guard->files && compare_identities(file - 1, &key) == 0)
        file--;
    for (; file < guard->files + guard->count && compare_identities(file, &key) == 0; file++)
        if (!judge(guard, file, writer, path, replacement, report))
            return false;
    return true;
}

// Only a file that has a tile's name can lie in a pyramid, which spares resolving the others.
bool guard_allows_removing(Guard *guard, const char *folder, Report *report) {
    char real_folder[PATH_MAX], real_input[PATH_MAX];
    size_t length = realpath(folder, real_folder) ? strlen(real_folder) : 0;
    for (size_t i = 0; i < guard->inputs->count + guard->spared->count && length; i++) {
        const Input *input = i < guard->inputs->count
                                 ? &guard->inputs->items[i]
                                 : &guard->spared->items[i - guard->inputs->count];
        const char *name = path_name(input->path);
        bool may_be_tile = name + strspn(name, "0123456789_") == path_suffix(name) ||
                           strncmp(name, "default.", strlen("default.")) == 0;
        if (may_be_tile && realpath(input->path, real_input) &&
            strncmp(real_input, real_folder, length) == 0 && real_input[length] == '/')
            return fail_at(
                report, folder, 0,
                "the output would replace this folder, which holds the input %s; choose another -o",
                input->path);
    }
    return true;
}
