#include "run/store.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "run/old_file.h"
#include "run/paths.h"

enum {
    PARTS_PER_WRITE = 256,
};

Destination destination_at(const char *path) {
    Destination destination = {.path = path};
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
        die_of_signal(SIGPIPE);
    return fail_at(report, is_standard_stream(path) ? "standard output" : path, 0,
                   "cannot write: %s", strerror(errno));
}

bool destination_check(Destination *destination, Guard *guard, const Input *writer,
                       Report *report) {
    const char *path = destination->path;
    if (!destination->exists)
        return !destination->is_link || fail_at(report, path, 0,
                                                "cannot write through a link that leads nowhere; "
                                                "remove it");
    if (S_ISDIR(destination->status.st_mode))
        return fail_at(report, path, 0, "cannot write: a folder has this name");
    // Renaming would succeed over a read-only file, where cp stops.
    return guard_allows(guard, writer, path, &destination->status, &destination->replacement,
                        report) &&
           (access(path, W_OK) == 0 || errno == ENOENT || fail_to_write(path, report));
}

bool write_parts(int descriptor, const EncodedFile *file, off_t offset) {
    size_t next = 0, done = 0; // `done` bytes of part `next` are out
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
    if (!temporary_create(temporary, target) &&
        !(errno == ENOENT && make_folders_for(target, report) &&
          temporary_create(temporary, target)))
        return fail_to_write(path, report);
    if (destination->replacement == REPLACES_OWN_INPUT)
        old_file_pass_on_attributes(target, temporary->descriptor, report);
    if (destination->exists &&
        !old_file_pass_on_owner_and_mode(&destination->status, temporary->descriptor) &&
        destination->replacement == REPLACES_OWN_INPUT)
        add_warning(report, "its owner and group could not be kept: %s", strerror(errno));
    destination->needs_backup = destination->replacement == REPLACES_SPARED_FILE;
    return true;
}

bool destination_write(Destination *destination, const EncodedFile *file, Report *report) {
    const char *path = destination->path;
    if (is_standard_stream(path))
        return write_parts(STDOUT_FILENO, file, AT_POSITION) || fail_to_write(path, report);
    if (destination->exists && !S_ISREG(destination->status.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), file, path, report);
    if (!destination_begin(destination, report))
        return false;
    Temporary *temporary = &destination->temporary;
    destination->needs_backup =
        destination->needs_backup && !old_file_equals(target_of(destination), file);
    return (write_parts(temporary->descriptor, file, AT_POSITION) &&
            temporary_end_writing(temporary)) ||
           fail_to_write(path, report);
}

bool destination_commit(Destination *destination, Report *report) {
    if (!temporary_exists(&destination->temporary))
        return true;
    const char *target = target_of(destination);
    return (!destination->needs_backup || old_file_back_up(target, report)) &&
           (temporary_put_in_place(&destination->temporary, target, destination->exists) ||
            fail_to_write(destination->path, report));
}

void destination_discard(Destination *destination) {
    temporary_discard(&destination->temporary);
    free(destination->link_target);
    destination->link_target = NULL;
}
