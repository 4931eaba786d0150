// Prints outcomes in input order, whatever order they finish in, and sums them up.
#pragma once

#include "cli/common_options.h"

// The failure that decides the exit status: the run's own, else that of its inputs.
Failure run_and_report(const Job *job, const CommonOptions *options, Report *report);

// Ends the process quietly if the reader has gone.
bool flush_standard_output(Report *report);
