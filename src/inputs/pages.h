// Under --page all, each page of a file is an input of its own.
#pragma once

#include "commands/job.h"
#include "flow/input.h"

// Repeats each input once for each further page. One that cannot be opened stays, to fail in its
// turn.
bool list_pages(const Job *job, InputList *inputs, Report *report);
