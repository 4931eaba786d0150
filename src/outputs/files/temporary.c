#include "outputs/files/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/resources.h"

void temporaries_open(Temporaries *temporaries) {
    // A file without a name gets one through /proc.
    *temporaries =
        (Temporaries){.activity = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                      .list_lock = PTHREAD_MUTEX_INITIALIZER,
                      .unnamed_allowance =
                          access("/proc/self/fd", X_OK) == 0 ? (long)(spare_descriptors() / 4) : 0};
    hidden_names_open(&temporaries->names);
}

void temporaries_close(Temporaries *temporaries) {
    hidden_names_close(&temporaries->names);
}

void temporaries_remove_all(Temporaries *temporaries) {
    pthread_rwlock_wrlock(&temporaries->activity);
    pthread_mutex_lock(&temporaries->list_lock);
    for (const Temporary *file = LIST_FIRST(&temporaries->named); file;
         file = LIST_NEXT(file, links))
        remove_tree(file->path);
}

static void remember(Temporary *temporary, char *path) {
    pthread_mutex_lock(&temporary->owner->list_lock);
    temporary->path = path;
    LIST_INSERT_HEAD(&temporary->owner->named, temporary, links);
    pthread_mutex_unlock(&temporary->owner->list_lock);
}

void temporary_forget(Temporary *temporary) {
    if (!temporary->path)
        return;
    pthread_mutex_lock(&temporary->owner->list_lock);
    LIST_REMOVE(temporary, links);
    pthread_mutex_unlock(&temporary->owner->list_lock);
    free(temporary->path);
    temporary->path = NULL;
}

static bool link_unnamed(const Temporary *temporary, const char *path) {
    char handle[32];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", temporary->descriptor);
    return linkat(AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

// This does not use mkstemp, whose mode of 600 would ignore the umask and the folder's default ACL.
static bool open_named(Temporary *temporary, const char *path) {
    temporary->descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return temporary->is_open = temporary->descriptor >= 0;
}

typedef enum {
    BY_NEW_FILE,
    BY_NEW_FOLDER,
    BY_OPEN_FILE,
    BY_LINK,
    BY_MOVE,
} NamingWay;

static bool take_hidden_name(Temporary *temporary, const char *target, NamingWay way) {
    for (;;) {
        char *path = hidden_name_beside(&temporary->owner->names, target, true);
        if (!path)
            return false;
        if (way == BY_NEW_FILE     ? open_named(temporary, path)
            : way == BY_NEW_FOLDER ? mkdir(path, 0777) == 0
            : way == BY_OPEN_FILE  ? link_unnamed(temporary, path)
            : way == BY_LINK       ? linkat(AT_FDCWD, target, AT_FDCWD, path, 0) == 0
                                   : rename(target, path) == 0) {
            remember(temporary, path);
            return true;
        }
        free(path);
        if (errno != EEXIST && errno != ENOTEMPTY)
            return false;
    }
}

void temporaries_begin_swap(Temporaries *temporaries) {
    pthread_rwlock_rdlock(&temporaries->activity);
}

void temporaries_end_swap(Temporaries *temporaries) {
    pthread_rwlock_unlock(&temporaries->activity);
}

static bool create_named(Temporary *temporary, const char *target, NamingWay way) {
    temporaries_begin_swap(temporary->owner);
    bool is_created = take_hidden_name(temporary, target, way);
    temporaries_end_swap(temporary->owner);
    return is_created;
}

static bool open_unnamed(Temporary *temporary, const char *target) {
    char folder[PATH_MAX];
    if (atomic_fetch_sub(&temporary->owner->unnamed_allowance, 1) > 0) {
        temporary->descriptor =
            open(folder_of(target, folder), O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
        temporary->is_open = temporary->descriptor >= 0;
    } else {
        errno = EOPNOTSUPP;
    }
    if (!temporary->is_open)
        temporary->owner->unnamed_allowance++;
    return temporary->is_open;
}

bool temporary_create(Temporary *temporary, const char *target) {
    return open_unnamed(temporary, target) || ((errno == EOPNOTSUPP || errno == EISDIR) &&
                                               create_named(temporary, target, BY_NEW_FILE));
}

bool temporary_create_folder(Temporary *temporary, const char *target) {
    return create_named(temporary, target, BY_NEW_FOLDER);
}

bool temporary_prepare_in(const Temporary *folder, const char *name) {
    char path[PATH_MAX];
    temporaries_begin_swap(folder->owner);
    bool exists = snprintf(path, sizeof path, "%s/%s", folder->path, name) < PATH_MAX &&
                  (mknod(path, S_IFREG | 0666, 0) == 0 || errno == EEXIST);
    temporaries_end_swap(folder->owner);
    return exists;
}

bool temporary_create_in(Temporary *temporary, const Temporary *folder, const char *name) {
    char *path;
    if (asprintf(&path, "%s/%s", folder->path, name) < 0)
        return false;
    temporaries_begin_swap(temporary->owner);
    temporary->descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (temporary->descriptor < 0 && errno == ENOENT)
        temporary->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if ((temporary->is_open = temporary->descriptor >= 0))
        remember(temporary, path);
    else
        free(path);
    temporaries_end_swap(temporary->owner);
    return temporary->is_open;
}

int temporary_create_inside(const Temporary *folder, const char *relative_path) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder->path, relative_path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    temporaries_begin_swap(folder->owner);
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, descriptor = open(path, flags, 0666);
    if (descriptor < 0 && errno == ENOENT) {
        bool is_made = true;
        for (char *slash = path + strlen(folder->path); is_made && (slash = strchr(slash + 1, '/'));
             *slash = '/') {
            *slash = '\0';
            is_made = mkdir(path, 0777) == 0 || errno == EEXIST;
        }
        descriptor = is_made ? open(path, flags, 0666) : -1;
    }
    temporaries_end_swap(folder->owner);
    return descriptor;
}

bool temporary_link_to(Temporary *temporary, const char *target) {
    return take_hidden_name(temporary, target, BY_LINK);
}

bool temporary_take_over(Temporary *temporary, const char *target) {
    return take_hidden_name(temporary, target, BY_MOVE);
}

Probe probe_folder_of(Temporaries *temporaries, const char *target, bool with_folder) {
    char *first = hidden_name_beside(&temporaries->names, target, false),
         *second = hidden_name_beside(&temporaries->names, target, false);
    Temporary file = {0};
    Probe probe = PROBE_CANNOT_CREATE;
    temporaries_begin_swap(temporaries);
    if (first && second && (with_folder ? mkdir(first, 0777) == 0 : open_named(&file, first))) {
        if (file.is_open)
            close(file.descriptor);
        probe = rename(first, second) == 0 ? PROBE_PASSED : PROBE_CANNOT_RENAME;
        int error = errno;
        remove(probe == PROBE_PASSED ? second : first);
        errno = error;
    }
    temporaries_end_swap(temporaries);
    free(first);
    free(second);
    return probe;
}

static bool close_file(Temporary *temporary) {
    temporary->is_open = false;
    return close(temporary->descriptor) == 0;
}

static bool close_unnamed(Temporary *temporary) {
    bool closed = close_file(temporary);
    temporary->owner->unnamed_allowance++;
    return closed;
}

// Network file systems report a full disk only on closing.
bool temporary_end_writing(Temporary *temporary) {
    return !temporary->path || close_file(temporary);
}

bool temporary_put_in_place(Temporary *temporary, const char *target, bool replaces) {
    if (temporary->is_open && !replaces) {
        if (!link_unnamed(temporary, target))
            return false;
        if (close_unnamed(temporary))
            return true;
        int error = errno;
        unlink(target);
        errno = error;
        return false;
    }
    if (!replaces && access(target, F_OK) == 0) {
        errno = EEXIST;
        return false;
    }
    // Only renaming replaces a file in one step.
    if (temporary->is_open &&
        !(take_hidden_name(temporary, target, BY_OPEN_FILE) && close_unnamed(temporary)))
        return false;
    bool renamed = rename(temporary->path, target) == 0;
    if (renamed)
        temporary_forget(temporary);
    return renamed;
}

// A later run removes what ends in .tmp, so the name changes if it can.
char *temporary_keep(Temporary *temporary) {
    char *path = strdup(temporary->path);
    if (path && (stpcpy(strrchr(path, '.'), ".old"), rename(temporary->path, path) != 0))
        stpcpy(strrchr(path, '.'), ".tmp");
    temporary_forget(temporary);
    return path;
}

void temporary_discard(Temporary *temporary) {
    if (temporary->is_open)
        (temporary->path ? close_file : close_unnamed)(temporary);
    if (!temporary->path)
        return;
    remove_tree(temporary->path);
    temporary_forget(temporary);
}
