// The files that a run reads, which no output may replace without --force.
#pragma once

#include <pthread.h>
#include <sys/stat.h>

#include "run/inputs.h"

typedef struct {
    dev_t device;
    ino_t inode;
} FileIdentity;

// Filled on first use, since a run whose outputs are all new never needs it.
typedef struct {
    const Job *job;
    const InputList *inputs; // of every shard
    pthread_mutex_t lock;
    FileIdentity *files; // sorted
    size_t count;
} Guard;

void guard_open(Guard *guard, const Job *job, const InputList *inputs);
void guard_close(Guard *guard);

// `existing` is the status of the file at `path`.
bool guard_allows(Guard *guard, const char *path, const struct stat *existing, Report *report);
