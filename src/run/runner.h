// A whole run, from a job to the outcome of each input.
#pragma once

#include "run/run.h"

// The thread that opened the context calls this. It fails for what concerns the whole run. What
// happens to single inputs goes to the observer.
bool run_job(Context *context, const Job *job, const Observer *observer, Report *report);
