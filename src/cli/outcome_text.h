// What standard output says of one input.
#pragma once

#include "commands/job.h"
#include "outputs/outcome.h"

void write_path(const Job *job, const char *path, bool to_terminal, FILE *out);
void write_paths(const Job *job, const Outcome *outcome, bool to_terminal, FILE *out);
// Returns false if memory is short.
bool write_json(const Job *job, const Outcome *outcome, FILE *out);
