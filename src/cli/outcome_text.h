// What standard output says of one input.
#pragma once

#include "run/job.h"
#include "run/outcome.h"

void write_paths(const Job *job, const Outcome *outcome, bool to_terminal, FILE *out);
// False if memory is short.
bool write_json(const Outcome *outcome, FILE *out);
