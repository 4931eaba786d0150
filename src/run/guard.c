#include "run/guard.h"

#include <stdlib.h>
#include <unistd.h>

#include "run/paths.h"

static int compare_identities(const void *a, const void *b) {
    const FileIdentity *first = a, *second = b;
    if (first->device != second->device)
        return first->device < second->device ? -1 : 1;
    return (first->inode > second->inode) - (first->inode < second->inode);
}

static void add_file(Guard *guard, const char *path) {
    struct stat status;
    if (path &&
        (is_standard_stream(path) ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0)
        guard->files[guard->count++] = (FileIdentity){status.st_dev, status.st_ino};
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
    size_t most = guard->inputs->count + box_files.count + invocation->side_file_count + 1;
    guard->files = failed(report) ? NULL : calloc(most, sizeof *guard->files);
    if (guard->files) {
        for (size_t i = 0; i < guard->inputs->count; i++)
            add_file(guard, guard->inputs->items[i].path);
        for (size_t i = 0; i < box_files.count; i++)
            add_file(guard, box_files.items[i].path);
        for (size_t i = 0; i < invocation->side_file_count; i++)
            add_file(guard, invocation->side_files[i]);
        add_file(guard, guard->job->files_from);
        qsort(guard->files, guard->count, sizeof *guard->files, compare_identities);
    }
    input_list_release(&box_files);
    return guard->files || fail_out_of_memory(report);
}

void guard_open(Guard *guard, const Job *job, const InputList *inputs) {
    *guard = (Guard){.job = job, .inputs = inputs, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void guard_close(Guard *guard) {
    free(guard->files);
}

bool guard_allows(Guard *guard, const char *path, const struct stat *existing, Report *report) {
    if (guard->job->force || !S_ISREG(existing->st_mode))
        return true;
    pthread_mutex_lock(&guard->lock);
    bool filled = guard->files || fill(guard, report);
    pthread_mutex_unlock(&guard->lock);
    FileIdentity file = {existing->st_dev, existing->st_ino};
    if (filled && bsearch(&file, guard->files, guard->count, sizeof file, compare_identities))
        return fail_at(report, path, 0,
                       "the output would replace a file that this run reads; choose another with "
                       "-o, or add --force");
    return filled;
}
