// The files that a run reads or was asked to, and what may happen to each.
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "run/inputs.h"

typedef enum {
    ROLE_INPUT,     // only its own result replaces it, with --force
    ROLE_SIDE_FILE, // any result may, with --force
    ROLE_SPARED,    // any result may, once it is backed up
} FileRole;

typedef struct {
    dev_t device;
    ino_t inode;
    const char *path; // NULL for a side file
    FileRole role;
} GuardedFile;

// Filled on first use, since a run whose outputs are all new never needs it.
typedef struct {
    const Job *job;
    const InputList *inputs, *spared; // of every shard
    pthread_mutex_t lock;
    GuardedFile *files; // sorted by device and inode
    size_t count;
} Guard;

typedef enum {
    REPLACES_OTHER_FILE,
    REPLACES_OWN_INPUT,
    REPLACES_SPARED_FILE,
} Replacement;

void guard_open(Guard *guard, const Job *job, const InputList *inputs, const InputList *spared);
void guard_close(Guard *guard);

// Whether a result of `writer` may replace the file at `path`, whose status is `existing`.
bool guard_allows(Guard *guard, const Input *writer, const char *path, const struct stat *existing,
                  Replacement *replacement, Report *report);
// Whether a folder may be removed with all in it.
bool guard_allows_removing(Guard *guard, const char *folder, Report *report);
