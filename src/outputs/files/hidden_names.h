// Temporary files are named .ncvtool-SYSTEM-PID-N.tmp, which shows whether their process is alive.
#pragma once

#include <pthread.h>

#include "rects/names.h"

typedef struct {
    // This stands for the processes whose ids we can test: this machine's, in this container.
    char prefix[32];
    _Atomic size_t next_number;
    pthread_mutex_t lock;
    Names swept_folders;
} HiddenNames;

void hidden_names_open(HiddenNames *names);
void hidden_names_close(HiddenNames *names);

// Returns a new name in the folder of `target`, for free(), or NULL if memory is short. With
// `sweeps`, the first call for a folder removes the files that killed runs left there.
char *hidden_name_beside(HiddenNames *names, const char *target, bool sweeps);
