#include "base/exit_guard.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_WAIT_SECONDS = 2,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t guarded_process;

// It keeps the lock for good. A child process has none of the guarded threads.
static void wait_at_exit(void) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += MAX_WAIT_SECONDS;
    if (getpid() == guarded_process)
        pthread_mutex_timedlock(&lock, &until);
}

static void install(void) {
    guarded_process = getpid();
    atexit(wait_at_exit);
}

void exit_guard_install(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}

void exit_guard_enter(void) {
    pthread_mutex_lock(&lock);
}

void exit_guard_leave(void) {
    pthread_mutex_unlock(&lock);
}
