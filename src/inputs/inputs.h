// Turning operands, folders and lists into one list of input files.
#pragma once

#include "commands/job.h"
#include "flow/input.h"

bool gather_inputs(const Job *job, InputList *list, Report *report);
