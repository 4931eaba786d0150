// The files that a run reads, and which results may replace them.
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "commands/job.h"
#include "flow/input.h"

typedef enum {
    REPLACES_OTHER_FILE,  // The run does not read it.
    REPLACES_SIDE_FILE,   // It is a mask, a box file, a list, or a hard link to an input.
    REPLACES_SPARED_FILE, // It was named as an input but left out, so it is backed up first.
    REPLACES_OWN_INPUT,
} Replacement;

// The list of files is made on first use, since a run whose outputs are all new never needs it.
typedef struct {
    const Job *job;
    const InputList *inputs, *spared; // These hold the inputs of every shard.
    pthread_mutex_t lock;
    bool is_filled;
    ARRAY_OF(struct GuardedFile) files;
} Guard;

void guard_open(Guard *guard, const Job *job, const InputList *inputs, const InputList *spared);
void guard_close(Guard *guard);

// Whether the run reads the file at `path`, whose status is `existing`.
bool guard_knows(Guard *guard, const char *path, const struct stat *existing, Report *report);
// Fails unless a result of `writer` may replace that file. `writer` is NULL for a file that belongs
// to the whole run.
bool guard_allows(Guard *guard, const Input *writer, const char *path, const struct stat *existing,
                  Replacement *replacement, Report *report);
// Fails if the run reads any file below the folder.
bool guard_allows_removing(Guard *guard, const char *folder, Report *report);
