// What the lanes of a run share.
#pragma once

#include "run/budget.h"
#include "run/guard.h"
#include "run/naming.h"

typedef struct {
    const Job *job;
    const Observer *observer;
    Naming naming;
    InputList inputs; // of every shard, this one's first
    size_t count;     // of this shard
    Guard guard;
    Budget budget;
    ThreadPool *threads;
    Backend cpu_backend;
} Run;
