// Starting a thread that works for the same job as its creator.
#pragma once

#include <pthread.h>
#include <stdbool.h>

// The new thread gets the caller's log handler and locale. Returns false if it cannot start.
bool thread_start(pthread_t *thread, void (*run)(void *argument), void *argument);
