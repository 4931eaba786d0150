// A child process has only the thread that forked. If another one held a lock at that moment,
// nobody would ever unlock it.
#pragma once

#include <pthread.h>

// Defines a mutex of the whole process, which fork waits for. No two of these may be held at once.
#define PROCESS_LOCK(name)                                                                         \
    static pthread_mutex_t name = PTHREAD_MUTEX_INITIALIZER;                                       \
    static void name##_before_fork(void) {                                                         \
        pthread_mutex_lock(&(name));                                                               \
    }                                                                                              \
    static void name##_after_fork(void) {                                                          \
        pthread_mutex_unlock(&(name));                                                             \
    }                                                                                              \
    __attribute__((constructor)) static void name##_watch_forks(void) {                            \
        pthread_atfork(name##_before_fork, name##_after_fork, name##_after_fork);                  \
    }                                                                                              \
    static pthread_mutex_t name
