#include "run/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "run/paths.h"

// Creators share this, and the dying thread takes it for good, so no file appears after the sweep.
static pthread_rwlock_t creation = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static Temporary live = {NULL, &live, &live};
static sigset_t watched;

_Noreturn void die_of_signal(int signal_number) {
    pthread_rwlock_wrlock(&creation);
    pthread_mutex_lock(&list_lock);
    for (const Temporary *temporary = live.next; temporary != &live; temporary = temporary->next)
        unlink(temporary->path);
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
    *temporary = (Temporary){path, &live, live.next};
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

// Not mkstemp, whose mode of 600 would ignore the umask and the folder's default ACL.
int temporary_create(Temporary *temporary, const char *target) {
    static atomic_size_t serial;
    int descriptor = -1, error = EEXIST;
    while (descriptor < 0 && error == EEXIST) {
        char *path = NULL;
        if (asprintf(&path, "%.*s.ncvtool-%d-%zu.tmp", (int)(path_name(target) - target), target,
                     getpid(), atomic_fetch_add(&serial, 1)) < 0)
            return -1;
        pthread_rwlock_rdlock(&creation);
        descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        error = errno;
        if (descriptor >= 0)
            remember(temporary, path);
        else
            free(path);
        pthread_rwlock_unlock(&creation);
    }
    errno = error;
    return descriptor;
}

bool temporary_rename(Temporary *temporary, const char *target) {
    pthread_rwlock_rdlock(&creation); // or the sweep would make it fail, with a needless message
    bool renamed = rename(temporary->path, target) == 0;
    pthread_rwlock_unlock(&creation);
    if (renamed)
        forget(temporary);
    return renamed;
}

void temporary_discard(Temporary *temporary) {
    if (!temporary->path)
        return;
    unlink(temporary->path);
    forget(temporary);
}
