#include "outputs/files/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/resources.h"
#include "outputs/files/hidden_names.h"

// Creators share this, and the dying thread takes it for good, so no file appears after the sweep.
static pthread_rwlock_t creation = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static Temporary live = {.previous = &live, .next = &live};
static sigset_t watched;

// A file without a name holds its descriptor until it is in place, so only so many may exist.
static atomic_long unnamed_allowance;

_Noreturn void die_of_signal(int signal_number) {
    pthread_rwlock_wrlock(&creation);
    pthread_mutex_lock(&list_lock);
    for (const Temporary *temporary = live.next; temporary != &live; temporary = temporary->next)
        remove_tree(temporary->path);
    signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
    raise(signal_number);
    _exit(128 + signal_number);
}

static void *await_signal(void *unused) {
    (void)unused;
    int signal_number = SIGTERM;
    sigwait(&watched, &signal_number);
    die_of_signal(signal_number);
}

bool watch_signals(Report *report) {
    if (access("/proc/self/fd", X_OK) == 0) // a name is given through it
        unnamed_allowance = (long)(spare_descriptors() / 4);

    // These two become errors of the write that caused them.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    static const int fatal[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction inherited; // nohup's choice stands
        if (sigaction(fatal[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&watched, fatal[i]);
    }
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    pthread_t watcher;
    int error = pthread_create(&watcher, NULL, await_signal, NULL);
    if (error)
        return fail(report, "cannot start a thread: %s", strerror(error));
    pthread_detach(watcher);
    return true;
}

static void remember(Temporary *temporary, char *path) {
    pthread_mutex_lock(&list_lock);
    temporary->path = path;
    temporary->previous = &live;
    temporary->next = live.next;
    live.next = live.next->previous = temporary;
    pthread_mutex_unlock(&list_lock);
}

static void forget(Temporary *temporary) {
    pthread_mutex_lock(&list_lock);
    temporary->previous->next = temporary->next;
    temporary->next->previous = temporary->previous;
    pthread_mutex_unlock(&list_lock);
    free(temporary->path);
    temporary->path = NULL;
}

static bool link_unnamed(const Temporary *temporary, const char *path) {
    char handle[32];
    snprintf(handle, sizeof handle, "/proc/self/fd/%d", temporary->descriptor);
    return linkat(AT_FDCWD, handle, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

// Not mkstemp, whose mode of 600 would ignore the umask and the folder's default ACL.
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
        char *path = hidden_name_beside(target, true);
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

void temporaries_hold_signals(void) {
    pthread_rwlock_rdlock(&creation);
}

void temporaries_allow_signals(void) {
    pthread_rwlock_unlock(&creation);
}

static bool create_named(Temporary *temporary, const char *target, NamingWay way) {
    temporaries_hold_signals();
    bool is_created = take_hidden_name(temporary, target, way);
    temporaries_allow_signals();
    return is_created;
}

static bool open_unnamed(Temporary *temporary, const char *target) {
    char folder[PATH_MAX];
    if (atomic_fetch_sub(&unnamed_allowance, 1) > 0) {
        temporary->descriptor =
            open(folder_of(target, folder), O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
        temporary->is_open = temporary->descriptor >= 0;
    } else {
        errno = EOPNOTSUPP;
    }
    if (!temporary->is_open)
        unnamed_allowance++;
    return temporary->is_open;
}

bool temporary_create(Temporary *temporary, const char *target) {
    return open_unnamed(temporary, target) || ((errno == EOPNOTSUPP || errno == EISDIR) &&
                                               create_named(temporary, target, BY_NEW_FILE));
}

bool temporary_create_folder(Temporary *temporary, const char *target) {
    return create_named(temporary, target, BY_NEW_FOLDER);
}

int temporary_create_inside(const Temporary *folder, const char *relative_path) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder->path, relative_path) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    pthread_rwlock_rdlock(&creation);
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
    pthread_rwlock_unlock(&creation);
    return descriptor;
}

bool temporary_link_to(Temporary *temporary, const char *target) {
    return take_hidden_name(temporary, target, BY_LINK);
}

bool temporary_take_over(Temporary *temporary, const char *target) {
    return take_hidden_name(temporary, target, BY_MOVE);
}

Probe probe_folder_of(const char *target, bool with_folder) {
    char *first = hidden_name_beside(target, false), *second = hidden_name_beside(target, false);
    Temporary file = {0};
    Probe probe = PROBE_CANNOT_CREATE;
    temporaries_hold_signals();
    if (first && second && (with_folder ? mkdir(first, 0777) == 0 : open_named(&file, first))) {
        if (file.is_open)
            close(file.descriptor);
        probe = rename(first, second) == 0 ? PROBE_PASSED : PROBE_CANNOT_RENAME;
        int error = errno;
        remove(probe == PROBE_PASSED ? second : first);
        errno = error;
    }
    temporaries_allow_signals();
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
    unnamed_allowance++;
    return closed;
}

// Network file systems report a full disk only on closing.
bool temporary_end_writing(Temporary *temporary) {
    return !temporary->path || close_file(temporary);
}

bool temporary_put_in_place(Temporary *temporary, const char *target, bool replaces) {
    if (temporary->is_open && !replaces) {
        if (link_unnamed(temporary, target)) {
            if (close_unnamed(temporary))
                return true;
            int error = errno;
            unlink(target);
            errno = error;
            return false;
        }
        if (errno != EEXIST)
            return false;
    }
    // Only renaming replaces a file in one step.
    if (temporary->is_open &&
        !(take_hidden_name(temporary, target, BY_OPEN_FILE) && close_unnamed(temporary)))
        return false;
    bool renamed = rename(temporary->path, target) == 0;
    if (renamed)
        forget(temporary);
    return renamed;
}

void temporary_discard(Temporary *temporary) {
    if (temporary->is_open)
        (temporary->path ? close_file : close_unnamed)(temporary);
    if (!temporary->path)
        return;
    remove_tree(temporary->path);
    forget(temporary);
}
