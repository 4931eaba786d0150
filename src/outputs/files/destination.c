#include "outputs/files/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/paths.h"

enum {
    PARTS_PER_WRITE = 256,
};

Destination new_destination_at(Store *store, const char *path, bool is_named) {
    Temporary none = {.owner = store ? store->temporaries : NULL};
    return (Destination){
        .store = store, .path = path, .is_named = is_named, .temporary = none, .earlier = none};
}

Destination destination_at(Store *store, const char *path, bool is_named) {
    Destination destination = new_destination_at(store, path, is_named);
    // new/../a.png leads nowhere now, but to a.png once its folders are made.
    char resolved[PATH_MAX];
    if (strstr(path, "/../") && *resolve_folder_of(&(FolderResolver){0}, path, resolved))
        path = resolved;
    destination.exists = !is_standard_stream(path) && lstat(path, &destination.status) == 0;
    destination.is_link = destination.exists && S_ISLNK(destination.status.st_mode);
    if (destination.is_link)
        destination.exists = stat(path, &destination.status) == 0;
    return destination;
}

bool fail_to_write(const char *path, Report *report) {
    if (errno == EPIPE)
        return fail_as(report, FAILURE_CLOSED_PIPE, "the reader of %s has gone", path);
    return fail_at(blame_system(report), is_standard_stream(path) ? "standard output" : path, 0,
                   "cannot write: %s", strerror(errno));
}

static bool refuse_strangers_file(const char *path, Report *report) {
    return fail_at(
        report, path, 0,
        "another file has this name, and ncvtool cannot tell that it is an earlier result; move it, choose another output, or replace it with --force");
}

static bool is_plainly_ours(const Destination *destination) {
    ResultMark mark = old_file_mark(destination->path, &destination->status);
    return mark == MARK_VALID || (mark == MARK_ABSENT && destination->signature &&
                                  old_file_contains(destination->path, destination->signature));
}

bool destination_check(Destination *destination, const Input *writer, Report *report) {
    Guard *guard = &destination->store->guard;
    const char *path = destination->path;
    if (!destination->exists)
        return !destination->is_link || fail_at(report, path, 0,
                                                "cannot write through a link that leads nowhere; "
                                                "remove it");
    if (S_ISDIR(destination->status.st_mode))
        return fail_at(report, path, 0, "cannot write: a folder has this name");
    if (!guard_allows(guard, writer, path, &destination->status, &destination->replacement, report))
        return false;
    destination->must_be_same =
        !destination->is_named && !guard->job->request.force &&
        S_ISREG(destination->status.st_mode) && destination->status.st_size > 0 &&
        destination->replacement == REPLACES_OTHER_FILE && !is_plainly_ours(destination);
    if (destination->must_be_same && destination->signature &&
        !old_file_contains(path, destination->signature))
        return refuse_strangers_file(path, report);
    // Renaming would replace a read-only file, but this refuses to, as cp does.
    return access(path, W_OK) == 0 || errno == ENOENT || fail_to_write(path, report);
}

bool store_probe(Store *store, const char *path, bool is_folder, bool must_create, Report *report) {
    char nearest[PATH_MAX];
    snprintf(nearest, sizeof nearest, "%s", path);
    for (char folder[PATH_MAX];
         access(folder_of(nearest, folder), F_OK) != 0 && errno == ENOENT && strchr(nearest, '/');)
        *strrchr(nearest, '/') = '\0';
    Probe probe = probe_folder_of(store->temporaries, nearest, is_folder);
    if (probe == PROBE_CANNOT_RENAME)
        return fail_at(
            report, *path ? path : ".", 0,
            "this file system cannot rename a %s (%s), so results could not appear whole; write to a local folder, and copy that",
            is_folder ? "folder" : "file", strerror(errno));
    return probe == PROBE_PASSED || !must_create || fail_to_write(path, report);
}

bool write_parts(int descriptor, const EncodedFile *file, off_t offset) {
    size_t next = 0, done = 0; // `done` bytes of part `next` have been written.
    while (next < file->part_count) {
        struct iovec vectors[PARTS_PER_WRITE];
        size_t count = min_size(file->part_count - next, PARTS_PER_WRITE);
        for (size_t i = 0; i < count; i++) {
            Bytes part = file->parts[next + i];
            vectors[i] = done && i == 0
                             ? (struct iovec){(void *)(part.data + done), part.size - done}
                             : (struct iovec){(void *)part.data, part.size};
        }
        ssize_t written = offset == AT_POSITION ? writev(descriptor, vectors, (int)count)
                                                : pwritev(descriptor, vectors, (int)count, offset);
        if (written < 0 && errno != EINTR)
            return false;
        offset += offset != AT_POSITION && written > 0 ? written : 0;
        done += written > 0 ? (size_t)written : 0;
        while (next < file->part_count && done >= file->parts[next].size)
            done -= file->parts[next++].size;
    }
    return true;
}

// Network file systems report a full disk only on closing.
bool write_and_close(int descriptor, const EncodedFile *file, const char *path, Report *report) {
    if (descriptor < 0)
        return fail_to_write(path, report);
    bool written = write_parts(descriptor, file, AT_POSITION) || fail_to_write(path, report);
    return (close(descriptor) == 0 || fail_to_write(path, report)) && written;
}

bool make_folders_for(const char *path, Report *report) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return fail_at(report, folder, 0, "cannot make this folder: %s", strerror(errno));
    }
    return true;
}

static const char *target_of(const Destination *destination) {
    return destination->link_target ? destination->link_target : destination->path;
}

bool destination_begin(Destination *destination, Report *report) {
    const char *path = destination->path;
    if (destination->is_link && !(destination->link_target = realpath(path, NULL)))
        return fail_to_write(path, report);

    const char *target = target_of(destination);
    Temporary *temporary = &destination->temporary;
    bool is_created =
        destination->hidden_folder
            ? temporary_create_in(temporary, destination->hidden_folder, path_name(path))
            : temporary_create(temporary, target) ||
                  (errno == ENOENT && make_folders_for(target, report) &&
                   temporary_create(temporary, target));
    if (!is_created)
        return fail_to_write(path, report);
    if (destination->replacement == REPLACES_OWN_INPUT)
        old_file_pass_on_attributes(target, temporary->descriptor, report);
    if (destination->exists &&
        !old_file_pass_on_owner_and_mode(&destination->status, temporary->descriptor) &&
        destination->replacement == REPLACES_OWN_INPUT)
        add_warning(report, "its owner and group could not be kept: %s", strerror(errno));
    return true;
}

bool destination_end(Destination *destination, Report *report) {
    int descriptor = destination->temporary.descriptor;
    bool is_spared = destination->replacement == REPLACES_SPARED_FILE;
    bool differs = (is_spared || destination->must_be_same) &&
                   !old_file_equals(target_of(destination), descriptor);
    if (differs && !is_spared)
        return refuse_strangers_file(destination->path, report);
    destination->needs_backup = differs;
    // Without syncing, a power cut could leave neither the only copy nor the result.
    if (destination->replacement != REPLACES_OTHER_FILE && fsync(descriptor) != 0 &&
        errno != EINVAL)
        return fail_to_write(destination->path, report);
    bool is_new_file = destination->replacement == REPLACES_OTHER_FILE || is_spared;
    if (is_new_file)
        mark_as_result(descriptor, !destination->is_named, destination->geometry,
                       destination->origin);
    return temporary_end_writing(&destination->temporary) ||
           fail_to_write(destination->path, report);
}

bool destination_write(Destination *destination, const EncodedFile *file, Report *report) {
    const char *path = destination->path;
    if (is_standard_stream(path))
        return write_parts(STDOUT_FILENO, file, AT_POSITION) || fail_to_write(path, report);
    if (destination->exists && !S_ISREG(destination->status.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), file, path, report);
    return destination_begin(destination, report) &&
           (write_parts(destination->temporary.descriptor, file, AT_POSITION) ||
            fail_to_write(path, report)) &&
           destination_end(destination, report);
}

// Keeps the existing file under a hidden name, so that it can be restored. With `vacates` the file
// is moved there. Without hard links it is moved too, unless the run reads it.
static bool set_aside(Destination *destination, bool vacates) {
    const char *target = target_of(destination);
    if (!vacates && (temporary_link_to(&destination->earlier, target) ||
                     destination->replacement != REPLACES_OTHER_FILE))
        return true;
    destination->is_moved_aside = temporary_take_over(&destination->earlier, target);
    return destination->is_moved_aside || errno == ENOENT;
}

// The first `placed` destinations have been put in place.
static void undo_commit(Destination *destinations, size_t count, size_t placed) {
    for (size_t i = placed; i-- > 0;) {
        Destination *destination = &destinations[i];
        if (destination->is_folder)
            temporary_take_over(&destination->temporary, destination->path);
        else if (!destination->exists || destination->is_moved_aside)
            unlink(target_of(destination));
    }
    // The files that describe a folder do not come back without it.
    for (size_t i = 0, lacks_folder = false; i < count; i++) {
        Destination *destination = &destinations[i];
        if (destination->backup_number) {
            old_file_undo_backup(target_of(destination), destination->backup_number);
        } else if (destination->earlier.path && (i < placed || destination->is_moved_aside) &&
                   (lacks_folder ||
                    !temporary_put_in_place(&destination->earlier, target_of(destination), true))) {
            lacks_folder |= destination->is_folder;
            char *kept = temporary_keep(&destination->earlier);
            log_about(
                LOG_ERROR, destination->path,
                "the file that was here could not be put back; move %s here before the next run",
                kept ? kept : "the hidden file beside it");
            free(kept);
        }
    }
}

// A file that has appeared since the check is replaced only if it would have passed that.
static bool put_in_place(Destination *destination, Report *report) {
    Temporary *temporary = &destination->temporary;
    const char *target = target_of(destination);
    if (!temporary_exists(temporary) ||
        temporary_put_in_place(temporary, target,
                               destination->exists && !destination->is_moved_aside))
        return true;
    if (errno != EEXIST || destination->is_folder || lstat(target, &destination->status) != 0)
        return fail_to_write(destination->path, report);
    destination->exists = true;
    if (!destination->is_named && !destination->store->guard.job->request.force &&
        !is_plainly_ours(destination))
        return refuse_strangers_file(destination->path, report);
    return temporary_put_in_place(temporary, target, true) ||
           fail_to_write(destination->path, report);
}

bool destinations_commit(Destination *destinations, size_t count, Report *report) {
    if (!count)
        return true;
    bool has_folder = destinations[0].is_folder;
    Temporaries *temporaries = destinations[0].store->temporaries;
    temporaries_begin_swap(temporaries);
    for (size_t i = count; i-- > 0 && !failed(report);) {
        Destination *destination = &destinations[i];
        // The last rename needs no undo, so the file that it replaces is not kept.
        bool may_return = temporary_exists(&destination->temporary) &&
                          (has_folder || (destination->exists && i + 1 < count));
        if (destination->needs_backup)
            destination->backup_number = old_file_back_up(target_of(destination), report);
        else if ((may_return || destination->is_removal) &&
                 !set_aside(destination, has_folder || destination->is_removal))
            fail_to_write(destination->path, report);
    }
    size_t placed = 0;
    while (placed < count && !failed(report) && put_in_place(&destinations[placed], report))
        placed++;
    if (failed(report))
        undo_commit(destinations, count, placed);
    for (size_t i = 0; i < count && !failed(report); i++)
        if (destinations[i].backup_number)
            add_warning(report,
                        "its output replaces a file named as an input, which is kept as %s.~%zu~",
                        target_of(&destinations[i]), destinations[i].backup_number);
    temporaries_end_swap(temporaries);
    return !failed(report);
}

void destination_discard(Destination *destination) {
    temporary_discard(&destination->temporary);
    temporary_discard(&destination->earlier);
    free(destination->link_target);
    destination->link_target = NULL;
}
