// Prints outcomes in input order, whatever order they finish in, and sums them up.
#pragma once

#include "arguments/arguments.h"
#include "run/context.h"

// Returns the failure that decides the exit status: the run's own, or else that of its inputs.
Failure run_and_report(Context *context, Arguments *arguments, Report *report);

bool flush_standard_output(Report *report);
