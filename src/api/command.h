// Running a parsed command. ncv_run and the command line both do so through this, and differ only
// in how much they hear of the outcomes.
#pragma once

#include "arguments/arguments.h"
#include "run/run.h"

typedef struct {
    Observer observer;
    FILE *text; // A command that reads no image prints here.
    // These two get the observer's context. The first comes once the job is known, before any
    // thread starts, and the second after the run, while the job is still there.
    bool (*begin_job)(void *context, const Job *job, Report *report);
    void (*end_job)(void *context, Report *report);
} Client;

// The thread that opened the context calls this. It fails for what concerns the whole run.
bool run_command(Context *context, Arguments *arguments, const Client *client, Report *report);
