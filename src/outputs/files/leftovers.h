// Finds the results of an earlier run that lie among this run's, such as the tiles of another grid.
#pragma once

#include "outputs/files/guard.h"
#include "outputs/names/naming.h"
#include "outputs/outcome.h"

typedef ARRAY_OF(uint64_t) PathHashes;

typedef struct {
    const Naming *naming;
    bool is_watching; // It is false where the output folder started empty.
    pthread_mutex_t lock;
    PathHashes outputs;
    bool has_met_earlier_output;
    Report report;
} Leftovers;

void leftovers_open(Leftovers *leftovers, const Job *job, const Naming *naming);
// Any thread may call this, for an input that has not failed.
void leftovers_note(Leftovers *leftovers, const Outcome *outcome);
// Warns of files that are named like results of these inputs, but were not noted.
void leftovers_warn(Leftovers *leftovers, const Input *inputs, size_t count, Guard *guard,
                    Report *report);
void leftovers_close(Leftovers *leftovers);
