// Turning the parsed command line into a job. Each command is prepared, and the chain is checked as
// a whole.
#pragma once

#include "arguments/arguments.h"

// The job refers to the arguments and to itself, so neither may move afterwards.
bool prepare_job(Arguments *arguments, Job *job, Report *report);
