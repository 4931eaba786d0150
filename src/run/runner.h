// A whole run, from a job to the outcome of each input.
#pragma once

#include "commands/job.h"
#include "outputs/outcome.h"

// Fails for what concerns the whole run. What happens to single inputs goes to the observer.
bool run_job(const Job *job, const Observer *observer, Report *report);
