#include "outputs/files/guard.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/folder_walk.h"
#include "codec/geo/sidecar_names.h"

// Each file is listed twice. Its inode number finds it under a hard link, and the hash of its
// resolved path finds it where inode numbers change, as they do on exFAT.
typedef struct {
    uint64_t device, number;
} FileKey;

#define PATH_KEY(resolved) ((FileKey){UINT64_MAX, path_hash(resolved)})

typedef struct GuardedFile {
    FileKey key;
    const char *path; // It is NULL for a side file.
    bool is_spared;
} GuardedFile;

typedef struct {
    Guard *guard;
    FolderResolver resolver;
    char last_folder[PATH_MAX];
    Report *report;
} Listing;

static int compare_keys(const void *a, const void *b) {
    const FileKey *first = a, *second = b;
    if (first->device != second->device)
        return first->device < second->device ? -1 : 1;
    return (first->number > second->number) - (first->number < second->number);
}

static void list_file(Listing *listing, FileKey key, GuardedFile file) {
    file.key = key;
    (void)ARRAY_APPEND(listing->guard->files, file, listing->report);
}

// The folders above a file are listed too, so that one lookup tells whether a folder holds any.
static void add_folders_above(Listing *listing, char *resolved, GuardedFile file) {
    *strrchr(resolved, '/') = '\0';
    if (strcmp(resolved, listing->last_folder) == 0)
        return;
    memcpy(listing->last_folder, resolved, strlen(resolved) + 1);
    for (char *slash; (slash = strrchr(resolved, '/')); *slash = '\0')
        list_file(listing, PATH_KEY(resolved), file);
}

static void add_file(Listing *listing, const char *path, GuardedFile file) {
    struct stat status;
    char resolved[PATH_MAX];
    path = is_standard_stream(path) ? "/dev/stdin" : path;
    if (!path || lstat(path, &status) != 0)
        return;
    bool is_link = S_ISLNK(status.st_mode);
    if ((is_link && stat(path, &status) != 0) || !S_ISREG(status.st_mode))
        return;
    list_file(listing, (FileKey){status.st_dev, status.st_ino}, file);
    if (is_link ? realpath(path, resolved) != NULL
                : *resolve_folder_of(&listing->resolver, path, resolved)) {
        list_file(listing, PATH_KEY(resolved), file);
        add_folders_above(listing, resolved, file);
    }
}

static bool is_no_image(const char *name) {
    return !has_image_extension(name);
}

static void add_found_file(void *listing, const char *path, Found found) {
    if (found == FOUND_FILE)
        add_file(listing, path, (GuardedFile){0});
}

static void add_folder(Listing *listing, const char *path, bool (*wants)(const char *name)) {
    walk_folder(&(FolderWalk){.recursive = true,
                              .wants = wants,
                              .visit = add_found_file,
                              .context = listing,
                              .report = listing->report},
                path);
}

static void add_side_file(Listing *listing, const char *path) {
    if (path && is_folder(path))
        add_folder(listing, path, is_no_image);
    else
        add_file(listing, path, (GuardedFile){0});
}

static void add_sidecars(Listing *listing, const char *image) {
    char path[PATH_MAX];
    for (SidecarKind kind = 0; kind < SIDECAR_OVERVIEWS; kind++)
        if (find_sidecar(image, kind, path))
            add_file(listing, path, (GuardedFile){0});
}

static bool fill(Guard *guard, Report *report) {
    const Job *job = guard->job;
    Listing listing = {.guard = guard, .report = report};
    guard->files.count = 0;
    for (size_t i = 0; i < guard->inputs->count; i++) {
        const char *path = guard->inputs->items[i].path;
        add_file(&listing, path, (GuardedFile){.path = path});
        if (guard->inputs->items[i].may_have_sidecars)
            add_sidecars(&listing, path);
    }
    for (size_t i = 0; i < guard->spared->count; i++) {
        const char *path = guard->spared->items[i].path;
        add_file(&listing, path, (GuardedFile){.path = path, .is_spared = true});
    }
    char labels[PATH_MAX];
    for (size_t i = 0; i < guard->inputs->count && job->declared.boxes.lie_beside_inputs; i++)
        if (guard->inputs->items[i].path && label_path_of(guard->inputs->items[i].path, labels))
            add_side_file(&listing, labels);
    for (size_t i = 0; i < job->declared.side_files.count; i++)
        add_side_file(&listing, job->declared.side_files.paths[i]);
    add_side_file(&listing, job->request.files_from);
    if (job->request.masks)
        add_folder(&listing, job->request.masks, has_image_extension);
    if (guard->files.count)
        qsort(guard->files.items, guard->files.count, sizeof(GuardedFile), compare_keys);
    return !failed(report);
}

void guard_open(Guard *guard, const Job *job, const InputList *inputs, const InputList *spared) {
    *guard =
        (Guard){.job = job, .inputs = inputs, .spared = spared, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void guard_close(Guard *guard) {
    free(guard->files.items);
}

// Returns the next file with this key after `previous`, or the first if that is NULL. Links let one
// file stand in the list several times.
static const GuardedFile *find(Guard *guard, FileKey key, const GuardedFile *previous,
                               Report *report) {
    pthread_mutex_lock(&guard->lock);
    bool is_filled = guard->is_filled || (guard->is_filled = fill(guard, report));
    pthread_mutex_unlock(&guard->lock);
    if (!is_filled || !guard->files.count)
        return NULL;
    const GuardedFile *first = guard->files.items, *end = first + guard->files.count;
    if (previous)
        return previous + 1 < end && compare_keys(previous + 1, &key) == 0 ? previous + 1 : NULL;
    const GuardedFile *file = bsearch(&key, first, guard->files.count, sizeof *file, compare_keys);
    while (file && file > first && compare_keys(file - 1, &key) == 0)
        file--;
    return file;
}

static FileKey key_of_path(const char *path) {
    char resolved[PATH_MAX];
    return PATH_KEY(resolve_path(path, resolved));
}

bool guard_knows(Guard *guard, const char *path, const struct stat *existing, Report *report) {
    return find(guard, (FileKey){existing->st_dev, existing->st_ino}, NULL, report) ||
           find(guard, key_of_path(path), NULL, report);
}

static Replacement judge(const GuardedFile *file, const Input *writer, const char *path,
                         Report *report) {
    if (file->is_spared)
        return lead_to_one_place(file->path, path) ? REPLACES_SPARED_FILE : REPLACES_OTHER_FILE;
    if (file->path && writer && writer->path &&
        (file->path == writer->path || lead_to_one_place(file->path, writer->path)))
        return REPLACES_OWN_INPUT;
    if (file->path && lead_to_one_place(file->path, path))
        fail_at(
            report, path, 0,
            "the output would replace a file that this run reads as another input; choose another with -o");
    return REPLACES_SIDE_FILE;
}

bool guard_allows(Guard *guard, const Input *writer, const char *path, const struct stat *existing,
                  Replacement *replacement, Report *report) {
    *replacement = REPLACES_OTHER_FILE;
    if (!S_ISREG(existing->st_mode))
        return true;
    const FileKey keys[] = {{existing->st_dev, existing->st_ino}, key_of_path(path)};
    bool needs_force = false;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        for (const GuardedFile *file = NULL; (file = find(guard, keys[i], file, report));) {
            Replacement verdict = judge(file, writer, path, report);
            needs_force |= !file->is_spared;
            *replacement = verdict > *replacement ? verdict : *replacement;
        }
    if (needs_force && !guard->job->request.force)
        fail_at(
            report, path, 0,
            "the output would replace a file that this run reads; choose another path for it, or add --force");
    return !failed(report);
}

bool guard_allows_removing(Guard *guard, const char *folder, Report *report) {
    const GuardedFile *file = find(guard, key_of_path(folder), NULL, report);
    if (file)
        fail_at(report, folder, 0,
                "the output would replace this folder, which holds %s%s; choose another -o",
                file->path ? "the input " : "a file that this run reads",
                file->path ? file->path : "");
    return !failed(report);
}
