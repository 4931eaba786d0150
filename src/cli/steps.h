// The parsed steps to a job: each is prepared, and the chain is checked as a whole.
#pragma once

#include "cli/arguments.h"

// Follows apply_common_options. It leaves the inputs as the invocation's operands.
bool prepare_steps(Arguments *arguments, Job *job, Report *report);
