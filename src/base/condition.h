// Waiting on a condition for a limited time.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

// Makes a condition whose time limits do not follow changes of the system's clock.
static inline void condition_open(pthread_cond_t *condition) {
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

// Returns false if the time ran out.
static inline bool condition_wait_ms(pthread_cond_t *condition, pthread_mutex_t *lock, double ms) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long long nanoseconds = until.tv_nsec + (long long)(ms * 1e6);
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    return pthread_cond_timedwait(condition, lock, &until) == 0;
}
