#include "run/store.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "run/paths.h"
#include "run/temporary.h"

enum {
    PIECES_PER_WRITE = 256,
};

Occupant occupant_of(const char *path) {
    // new/../a.png leads nowhere now, but to a.png once its folders are made.
    char resolved[PATH_MAX];
    if (strstr(path, "/../") && *resolve_folder_of(&(FolderResolver){0}, path, resolved))
        path = resolved;
    Occupant occupant = {0};
    occupant.exists = !is_standard_stream(path) && lstat(path, &occupant.status) == 0;
    occupant.is_link = occupant.exists && S_ISLNK(occupant.status.st_mode);
    if (occupant.is_link)
        occupant.exists = stat(path, &occupant.status) == 0;
    return occupant;
}

static bool fail_to_write(const char *path, Report *report) {
    if (errno == EPIPE)
        die_of_signal(SIGPIPE);
    return fail_at(report, is_standard_stream(path) ? "standard output" : path, 0,
                   "cannot write: %s", strerror(errno));
}

bool check_occupant(Guard *guard, const char *path, const Occupant *occupant, Report *report) {
    if (!occupant->exists)
        return !occupant->is_link || fail_at(report, path, 0,
                                             "cannot write through a link that leads nowhere; "
                                             "remove it");
    if (S_ISDIR(occupant->status.st_mode))
        return fail_at(report, path, 0, "cannot write: a folder has this name");
    // Renaming would succeed over a read-only file, where cp stops.
    return guard_allows(guard, path, &occupant->status, report) &&
           (access(path, W_OK) == 0 || errno == ENOENT || fail_to_write(path, report));
}

static bool write_pieces(int descriptor, const EncodedFile *file) {
    size_t next = 0, done = 0; // `done` bytes of piece `next` are out
    while (next < file->piece_count) {
        struct iovec vectors[PIECES_PER_WRITE];
        size_t count = min_size(file->piece_count - next, PIECES_PER_WRITE);
        for (size_t i = 0; i < count; i++) {
            Bytes piece = file->pieces[next + i];
            vectors[i] = done && i == 0
                             ? (struct iovec){(void *)(piece.data + done), piece.size - done}
                             : (struct iovec){(void *)piece.data, piece.size};
        }
        ssize_t written = writev(descriptor, vectors, (int)count);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
        while (next < file->piece_count && done >= file->pieces[next].size)
            done -= file->pieces[next++].size;
    }
    return true;
}

// Network file systems report a full disk only on closing.
static bool write_and_close(int descriptor, const EncodedFile *file, const char *path,
                            Report *report) {
    if (descriptor < 0)
        return fail_to_write(path, report);
    bool written = write_pieces(descriptor, file) || fail_to_write(path, report);
    return (close(descriptor) == 0 || fail_to_write(path, report)) && written;
}

static bool make_folders_for(const char *target, Report *report) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", target);
    for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return fail_at(report, folder, 0, "cannot make this folder: %s", strerror(errno));
    }
    return true;
}

typedef struct {
    Temporary temporary;
    char *link_target; // an existing link stays, and the file behind it is replaced
} Pending;

static bool write_beside(Pending *pending, const char *path, const Occupant *occupant,
                         const EncodedFile *file, Report *report) {
    if (is_standard_stream(path))
        return write_pieces(STDOUT_FILENO, file) || fail_to_write(path, report);
    if (occupant->exists && !S_ISREG(occupant->status.st_mode))
        return write_and_close(open(path, O_WRONLY | O_CLOEXEC), file, path, report);
    if (occupant->is_link && !(pending->link_target = realpath(path, NULL)))
        return fail_to_write(path, report);

    const char *target = pending->link_target ? pending->link_target : path;
    int descriptor = temporary_create(&pending->temporary, target);
    if (descriptor < 0 && errno == ENOENT && make_folders_for(target, report))
        descriptor = temporary_create(&pending->temporary, target);
    if (descriptor >= 0 && occupant->exists)
        fchmod(descriptor, occupant->status.st_mode & ACCESSPERMS);
    return write_and_close(descriptor, file, path, report);
}

bool store_files(const Output *outputs, const Occupant *occupants, const EncodedFile *files,
                 size_t count, Report *report) {
    Pending pending[MAX_RESULTS] = {0};
    for (size_t i = 0; i < count && !failed(report); i++)
        write_beside(&pending[i], outputs[i].path, &occupants[i], &files[i], report);
    for (size_t i = 0; i < count; i++) {
        const char *target = pending[i].link_target ? pending[i].link_target : outputs[i].path;
        if (!failed(report) && pending[i].temporary.path &&
            !temporary_rename(&pending[i].temporary, target))
            fail_to_write(outputs[i].path, report);
        temporary_discard(&pending[i].temporary);
        free(pending[i].link_target);
    }
    return !failed(report);
}
