// A whole run, from a job to the outcome of each input.
#pragma once

#include "run/run.h"

// The thread that opened the context calls this. It fails for what concerns the whole run. What
// happens to single inputs goes to the observer.
bool run_job(Context *context, const Job *job, const Observer *observer, Report *report);

// These are the stages of run_job, for a run with a supplier. Close it also after a failure.
bool run_open(Run *run, Context *context, const Job *job, const Observer *observer, Report *report);
bool run_list_inputs(Run *run, Report *report);
// The budget has to be open. An image with more bytes of pixels than given is streamed if it can
// be.
bool run_open_flows(Run *run, size_t max_whole_bytes, Report *report);
void run_close(Run *run);
